// The SIMD kernels, compiled once for each instruction set.
#pragma once

#include <complex>
#include <span>
#include <string_view>
#include <type_traits>

#include "kernels/cpu/program.h"

namespace qstride::kernels::cpu {

// One tile to take through a program.
template <class Real>
struct TileJob {
  Index number = 0;
  Index first_position = 0;  // Of the tile, with the rank's bits.
  Real* buffer = nullptr;

  std::complex<Real>* row = nullptr;
  Index first_address = 0;
  Index live_addresses = 0;  // Those from here up read as zero. With none, cell 0 reads as one.

  // The tile that this thread loads next, to be prefetched meanwhile. Null if there is none.
  const std::complex<Real>* next_row = nullptr;
  Index next_address = 0;
};

template <class Real>
struct TileKernel {
  int lane_bits;
  void (*run)(const Program<Real>&, const TileJob<Real>&);
};

struct InstructionSet {
  std::string_view name;
  TileKernel<float> single_precision;
  TileKernel<double> double_precision;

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
