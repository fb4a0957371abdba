// Takes the tile in a buffer through the stages of a program.
#if defined(QSTRIDE_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_TILE_INL_H
#undef QSTRIDE_TILE_INL_H
#else
#define QSTRIDE_TILE_INL_H
#endif

#include <array>
#include <span>
#include <string_view>

#include "kernels/cpu/instruction_set.h"
#include "kernels/cpu/simd/column_step-inl.h"
#include "kernels/cpu/simd/direct-inl.h"
#include "kernels/cpu/simd/gram-inl.h"
#include "kernels/cpu/simd/probe-inl.h"
#include "kernels/cpu/simd/reflect-inl.h"
#include "kernels/cpu/simd/runs-inl.h"
#include "kernels/cpu/simd/sweep-inl.h"
#include "kernels/cpu/simd/transfer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::cpu::HWY_NAMESPACE {

template <class Real>
void run_sweeps(std::span<const Sweep> sweeps, const Real* numbers, Real* buffer, Index number) {
  std::array<Cursor, kMaxStageSweeps> cursors;
  for (std::size_t i = 0; i < sweeps.size(); ++i) {
    cursors[i] = sweeps[i].origin ^ combine(sweeps[i].tiles, number);
  }
  for (Index block = 0; block < sweeps.front().blocks.size(); ++block) {
    for (std::size_t i = 0; i < sweeps.size(); ++i) {
      kSweepKernels<Real>[sweeps[i].kind.number()](sweeps[i], numbers, buffer, cursors[i]);
      cursors[i] ^= sweeps[i].blocks.move_to(block + 1);
    }
  }
}

template <class Real>
void run_tile(const Program<Real>& program, Real* buffer, const Tile<Real>& tile) {
  std::span<const Sweep> sweeps = program.sweeps;
  auto column_step = program.column_steps.begin();
  auto probe_sweep = program.probe_sweeps.begin();
  double* sums = tile.sums;
  for (const Stage& stage : program.stages) {
    if (stage.probes) {
      run_probe_sweep(*probe_sweep, buffer, tile.number, sums);
      sums += (probe_sweep++)->sums.size();
    } else if (stage.sweeps == 0) {
      run_column_step(*column_step++, buffer, tile.first_position);
    } else {
      run_sweeps(sweeps.first(stage.sweeps), program.numbers.data(), buffer, tile.number);
      sweeps = sweeps.subspan(stage.sweeps);
    }
  }
}

inline InstructionSet instruction_set(std::string_view name) {
  return {name,
          {std::countr_zero(kLanes<float>), &exchange_tiles<float>, &run_tile<float>,
           &run_direct<float>, run_kernel<float>()},
          {std::countr_zero(kLanes<double>), &exchange_tiles<double>, &run_tile<double>,
           &run_direct<double>, run_kernel<double>()},
          &reflect_band,
          &add_panel_products};
}

}  // namespace qstride::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
