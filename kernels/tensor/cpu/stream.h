// The elements of one tile on their way through a chain of operators.
#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>

#include "kernels/tensor/cpu/routines.h"
#include "kernels/tensor/cpu/workers.h"

namespace qstride::kernels::tensor::cpu {

inline const std::byte* element(const void* tensor, Offset offset, Type type) {
  return static_cast<const std::byte*>(tensor) + offset * static_cast<Offset>(element_bytes(type));
}
inline std::byte* element(void* tensor, Offset offset, Type type) {
  return static_cast<std::byte*>(tensor) + offset * static_cast<Offset>(element_bytes(type));
}

// Each step is one tight loop, from one buffer to the other. A step is held back until the next is
// known, so that the last can write straight into D; and a dense operand is read where it lies.
class Stream {
 public:
  static constexpr std::int64_t room(std::int64_t bytes) { return 2 * Scratch::room(bytes); }

  // `bytes` holds a tile in the widest type that it takes.
  Stream(const Routines& routines, Scratch& scratch, std::int64_t bytes)
      : routines_(routines), buffers_{scratch.take(bytes), scratch.take(bytes)} {}

  Type type() const { return type_; }

  // These two start afresh. A gather, like a scatter, advances the lookahead.
  void view(const std::byte* data, Type type, std::int64_t count);
  void load(const Copy& gather, const std::byte* data, Type type, std::int64_t count,
            const Lookahead& ahead = {});

  // A complex number stays one.
  void convert(Type type);
  void apply(Unary op);
  void scale(Binary op, std::complex<double> constant);

  // The other must be left alone until this one has taken another step.
  void join(Binary op, Stream& other);

  // Folds a matrix into one row, pairwise, or into one column.
  void fold_columns(Binary op, std::int64_t width);
  void fold_rows(Binary op, std::int64_t height);

  const std::byte* data();
  void write(std::byte* dense);
  void store(const Copy& scatter, std::byte* to, Lookahead ahead = {});

 private:
  enum class Step : std::uint8_t { kNone, kGather, kConvert, kApply, kScale, kJoin };

  void hold(Step step, Type result);
  std::byte* spare() const { return buffers_[data_ == buffers_[0] ? 1 : 0]; }

  const Routines& routines_;
  std::array<std::byte*, 2> buffers_;
  const std::byte* data_ = nullptr;  // Before the held step.
  std::int64_t count_ = 0;
  Type type_{};  // After it.

  Lookahead ahead_;
  Step step_ = Step::kNone;
  Type input_type_{};
  Unary unary_{};
  Binary binary_{};
  std::complex<double> constant_;
  const Copy* gather_ = nullptr;
  const std::byte* other_ = nullptr;
};

// The way from the sums of one tile to D = alpha sums + beta C.
class Outlet {
 public:
  Outlet() = default;
  Outlet(std::span<const Axis> tile, Type type, Semiring semiring);

  // C may be null.
  void finish(Stream& sums, Stream& spare, std::complex<double> alpha, std::complex<double> beta,
              const std::byte* c, std::byte* d) const;

 private:
  Copy gather_;
  Copy scatter_;
  std::int64_t count_ = 0;
  Type type_{};
  Semiring semiring_{};
};

}  // namespace qstride::kernels::tensor::cpu
