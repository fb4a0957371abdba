// The inner loops of the tensor jobs, compiled once for each instruction set.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "kernels/tensor/cpu/copy.h"
#include "kernels/tensor/cpu/lookahead.h"
#include "kernels/tensor/jobs.h"

namespace qstride::kernels::tensor::cpu {

// The scale that changes nothing.
constexpr double unit_scale(Semiring semiring) { return semiring == Semiring::kPlusTimes ? 1 : 0; }

// D = alpha op(A) op(B) + beta C on one tile, with vectors along m. A vector's elements are
// neighbours in A and in D. A vector may begin within the one before it, which is how a run ends
// that is no multiple of the vector.
struct Product {
  Type type = Type::kFloat64;
  Semiring semiring = Semiring::kPlusTimes;
  std::array<bool, 2> conjugate{};
  std::span<const Pair> vectors;  // In A and D.
  std::span<const Pair> columns;  // In B and D.
  std::span<const Pair> depth;    // In A and B.
  const std::byte* a = nullptr;
  const std::byte* b = nullptr;
  const std::byte* c = nullptr;  // May be null, or D.
  std::byte* d = nullptr;
  std::complex<double> alpha;
  std::complex<double> beta;
};

// Apart from convert() and copy(), they take working types. Arrays are dense, and an output may be
// an input of the same type.
struct Routines {
  std::string_view name;
  int vector_bytes;
  int tile_vectors;          // Of the block of D that multiply() keeps in registers.
  int tile_columns;          // The same, in real numbers.
  std::int64_t cache_bytes;  // What a packed tile may take of the second-level cache.

  // Advances the lookahead by about as much as it copies.
  void (*copy)(const Copy&, const std::byte* from, std::byte* to, Lookahead&);

  // Changes the precision, or else turns real numbers into complex ones.
  void (*convert)(Type from, Type to, const void* in, void* out, std::int64_t count);

  void (*apply)(Unary, Type, const void* in, void* out, std::int64_t count);
  void (*join)(Binary, Type, const void* a, const void* b, void* out, std::int64_t count);

  // Joins a constant to each element. It is a sum or a product, and complex only if they are.
  void (*scale)(Binary, Type, std::complex<double>, const void* in, void* out, std::int64_t count);

  // Folds each row into one element. Complex numbers can only be summed. A sum of real numbers may
  // have weights, which are otherwise null.
  void (*fold_rows)(Binary, Type, const void* in, const void* weights, void* out, std::int64_t rows,
                    std::int64_t length);

  // Spreads the lookahead over its work.
  void (*multiply)(const Product&, Lookahead&);
};

// Those that this processor runs, the fastest first.
std::span<const Routines> all_routines();

// As in cpu.h, on a chosen instruction set, which must outlive the kernel.
Kernel prepare(const MapJob& job, const Routines& routines);
Kernel prepare(const ReduceJob& job, const Routines& routines);
Kernel prepare(const ContractJob& job, const Routines& routines);

}  // namespace qstride::kernels::tensor::cpu
