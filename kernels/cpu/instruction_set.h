// The SIMD kernels, compiled once for each instruction set.
#pragma once

#include <array>
#include <complex>
#include <span>
#include <string_view>
#include <type_traits>

#include "kernels/cpu/program.h"
#include "kernels/cpu/tridiagonal.h"

namespace qstride::kernels::cpu {

template <class Real>
struct Tile {
  Index number = 0;
  Index first_position = 0;  // With the rank's bits.
  std::complex<Real>* row = nullptr;
  Index first_address = 0;
  Index live_addresses = 0;  // Those from here up read as zero. With none, cell 0 reads as one.
  double* sums = nullptr;    // Each probe adds the share of the tile to its own.
};

// Of conj(bra) ket, a vector each: the products of like parts, and those of unlike ones.
struct ProductSums {
  alignas(64) std::array<double, 8> straight{};
  alignas(64) std::array<double, 8> crossed{};

  Complex value() const {
    Complex sum = 0;
    for (std::size_t i = 0; i < straight.size(); i += 2) {
      sum += Complex(straight[i] + straight[i + 1], crossed[i] - crossed[i + 1]);
    }
    return sum;
  }
};

// See simd/runs-inl.h.
template <class Real>
struct RunKernel {
  using Run = const std::complex<Real>*;

  void (*add_products)(Run bras, Run kets, Index count, ProductSums&);
  void (*add_products_with_double)(Run bras, const Complex* kets, Index count, ProductSums&);
  double (*weigh)(Run, Index count);
  void (*write_probabilities)(Run, Index count, double* out);
};

template <class Real>
struct TileKernel {
  int lane_bits;

  // Stores the buffer as one tile and loads another into it, which is quicker at once than in turn.
  // Either may be null.
  void (*exchange)(const Program<Real>&, Real* buffer, const Tile<Real>* out, const Tile<Real>* in);

  void (*run)(const Program<Real>&, Real* buffer, const Tile<Real>&);

  // Runs some parts of the program's DirectStep. A vector must hold an amplitude.
  void (*run_direct)(const Program<Real>&, std::complex<Real>* row, Index first, Index last);

  RunKernel<Real> runs;
};

struct InstructionSet {
  std::string_view name;
  TileKernel<float> single_precision;
  TileKernel<double> double_precision;

  // Of tridiagonalise(); see simd/reflect-inl.h.
  void (*reflect_band)(std::size_t band, Octet* squares, const Reflections* vectors,
                       Octet* product);

  // Of gram(); see simd/gram-inl.h.
  void (*add_panel_products)(std::size_t lines, std::size_t depth, const double* left,
                             const double* right, double* sums, std::size_t pitch);

  template <class Real>
  const TileKernel<Real>& kernel() const {
    if constexpr (std::is_same_v<Real, float>) {
      return single_precision;
    } else {
      return double_precision;
    }
  }
};

// Those that this processor runs, the fastest first.
std::span<const InstructionSet> instruction_sets();

}  // namespace qstride::kernels::cpu
