// The element types and the operators of the tensor engine.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

namespace qstride::tensor {

// A complex number is its real part, then its imaginary part. Half precision is storage only: its
// arithmetic is done in float32.
enum class Type : std::uint8_t {
  kFloat16,
  kFloat32,
  kFloat64,
  kComplex32,
  kComplex64,
  kComplex128
};

inline constexpr std::array<std::string_view, 6> kTypeNames{"float16",   "float32",   "float64",
                                                            "complex32", "complex64", "complex128"};

constexpr bool is_complex(Type type) { return type >= Type::kComplex32; }
constexpr Type real_type(Type type) { return static_cast<Type>(static_cast<int>(type) % 3); }
constexpr Type complex_type(Type type) {
  return static_cast<Type>(static_cast<int>(real_type(type)) + 3);
}
constexpr std::size_t element_bytes(Type type) {
  return std::size_t{is_complex(type) ? 4U : 2U} << static_cast<int>(real_type(type));
}

// The narrowest type that holds both.
constexpr Type promote(Type a, Type b) {
  const Type real = real_type(a) < real_type(b) ? real_type(b) : real_type(a);
  return is_complex(a) || is_complex(b) ? complex_type(real) : real;
}

// Each acts as NumPy's function of that name does on the operand's own type, so the root of a
// negative real number is NaN. kAbs, kAbs2 (the square of kAbs), kReal and kImag give real numbers.
// Those after kLog take only real numbers.
enum class Unary : std::uint8_t {
  kIdentity,
  kConjugate,
  kNegative,
  kAbs,
  kAbs2,
  kReal,
  kImag,
  kSquare,
  kReciprocal,
  kSqrt,
  kExp,
  kLog,
  kSin,
  kCos,
  kTanh,
  kSigmoid,
  kRelu,
};

inline constexpr std::array<std::string_view, 17> kUnaryNames{
    "identity", "conj", "negative", "abs", "abs2", "real", "imag",    "square", "reciprocal",
    "sqrt",     "exp",  "log",      "sin", "cos",  "tanh", "sigmoid", "relu"};

constexpr bool takes_complex(Unary op) { return op <= Unary::kLog; }
constexpr Type result_type(Unary op, Type type) {
  return op >= Unary::kAbs && op <= Unary::kImag ? real_type(type) : type;
}

// kMax and kMin take only real numbers, and give NaN if either is NaN.
enum class Binary : std::uint8_t { kSum, kProduct, kMax, kMin };

inline constexpr std::array<std::string_view, 4> kBinaryNames{"sum", "product", "max", "min"};

// The addition and the multiplication of a contraction. The last two take only real numbers.
enum class Semiring : std::uint8_t { kPlusTimes, kMaxPlus, kMinPlus };

inline constexpr std::array<std::string_view, 3> kSemiringNames{"plus-times", "max-plus",
                                                                "min-plus"};

constexpr Binary addition(Semiring semiring) {
  if (semiring == Semiring::kPlusTimes) return Binary::kSum;
  return semiring == Semiring::kMaxPlus ? Binary::kMax : Binary::kMin;
}
constexpr Binary multiplication(Semiring semiring) {
  return semiring == Semiring::kPlusTimes ? Binary::kProduct : Binary::kSum;
}

inline constexpr int kMaxModes = 64;

// In place of the number of a CUDA device.
inline constexpr int kHost = -1;

// How a call runs. The default stream, null, is CUDA's legacy default stream.
struct Execution {
  void* stream = nullptr;  // The cudaStream_t on which work on a GPU is queued, not waited for.
  int threads = 0;         // On the CPU; 0 takes all that the process may use.
  // Called now and then during long work on the CPU, on the caller's thread. What it throws ends
  // the call, and leaves the output partly written.
  std::function<void()> poll{};
};

}  // namespace qstride::tensor
