// The SIMD kernels, compiled once for each instruction set.
#pragma once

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

template <class Real>
struct TileKernel {
  int lane_bits;

  // Stores the buffer as one tile and loads another into it, which is quicker at once than in turn.
  // Either may be null.
  void (*exchange)(const Program<Real>&, Real* buffer, const Tile<Real>* out, const Tile<Real>* in);

  void (*run)(const Program<Real>&, Real* buffer, const Tile<Real>&);

  // Runs some parts of the program's DirectStep. A vector must hold an amplitude.
  void (*run_direct)(const Program<Real>&, std::complex<Real>* row, Index first, Index last);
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
