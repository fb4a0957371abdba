// A step on tensor cores: phases in registers, then the matrix.
#pragma once

#include <cstdint>

#include "kernels/cuda/mma.cuh"
#include "kernels/cuda/tile.cuh"

namespace qstride::kernels::cuda {

template <class Tile>
class TensorStep {
 public:
  // A step that scales sets `norm`, in shared memory, to this warp's share of the squared norm,
  // before scaling.
  __device__ __forceinline__ TensorStep(const Tile& tile, Stage<Tile> stage, const Word& first,
                                        float& norm)
      : tile_(tile), stage_(stage), step_(stage.code()), norm_(norm), first_(first) {}

  __device__ __forceinline__ void run(StepKind kind) const {
    if (step_.steady_tables < step_.table_count) apply_changing_tables();
    if constexpr (Tile::kSingle && kHasWarpGroups) {
      if (kind == StepKind::kWarpGroup) return run_by_warp_group();
    }
    run_by_warps();
  }

 private:
  using Amp = typename Tile::Amp;
  using Fragment = std::conditional_t<Tile::kSingle, uint4, double2>;
  static constexpr int kPlaces = 1 << (Tile::kTensorWidth - 2);
  static constexpr int kGroup = 2 * kPlaces;
  static constexpr int kGroups = (1 << Tile::kRegisterBits) / kGroup;
  using Group = Amp[kGroup];

  // Calls visit(number, number % 2, is first, is last) with the last three constant. Unrolled any
  // further, the compiler computes addresses so far ahead that it spills them.
  template <class Visit>
  __device__ __forceinline__ static void for_each_group(Visit visit) {
    visit(0, 0, true, false);
#pragma unroll 1
    for (int number = 1; number < kGroups - 1; number += 2) {
      visit(number, 1, false, false);
      visit(number + 1, 0, false, false);
    }
    visit(kGroups - 1, 1, false, true);
  }

  __device__ __forceinline__ void run_by_warps() const {
    Fragment matrix[kGroup];
    const auto read_matrix = [&](const std::byte* fragments) {
#pragma unroll
      for (int i = 0; i < kGroup; ++i) {
        matrix[i] = reinterpret_cast<const Fragment*>(fragments)[i * kLanes + lane()];
      }
    };
    if (step_.staged != 0) {
      read_matrix(stage_.matrix());
    } else {
      read_matrix(tile_.numbers + (step_.matrix + first_.matrix() * stage_.kMatrixBytes));
    }
    with_steady_tables([&](auto prepare) {
      const OwnCells<Tile> cells(step_.layout, first_);
      Group groups[2];
      cells.read(groups[0], 0);
      // The compiler cannot tell that groups are disjoint, so it is told to read ahead.
      for_each_group([&](int number, int odd, bool, bool last) {
        if (!last) cells.read(groups[1 - odd], number + 1);
        prepare(groups[odd]);
        multiply(groups[odd], matrix);
        cells.write(groups[odd], number);
      });
    });
  }

  __device__ __forceinline__ void run_by_warp_group() const {
    const std::uint32_t matrix = uniform_in_warp(shared_address(stage_.byte));
    with_steady_tables([&](auto prepare) {
      const OwnCells<Tile> cells(step_.layout, first_);
      WarpGroupProduct<Tile> products[2];
      Group group;
      cells.read(group, 0);
      for_each_group([&](int number, int odd, bool first, bool last) {
        prepare(group);
        products[odd].halves.split(group);
        if (!last) cells.read(group, number + 1);
        if (!first) products[1 - odd].finish();
        products[odd].start(matrix);
        if (!first) cells.write(products[1 - odd].sums, number - 1);
      });
      products[1].finish();
      cells.write(products[1].sums, kGroups - 1);
    });
  }

  // This thread's places of a table's array.
  __device__ __forceinline__ void fetch_phases(Amp (&phases)[kPlaces], std::uint32_t table,
                                               std::uint32_t arrays) const {
    fetch(phases, tile_.template array<Tile::kTensorWidth>(step_.tables[table], arrays) +
                      lane() % 4 * kPlaces);
  }

  // Calls `sweep` with what it must do to each group before the matrix.
  template <class Sweep>
  __device__ __forceinline__ void with_steady_tables(Sweep sweep) const {
    const bool scales = Tile::kSingle && step_.scales != 0;
    const std::uint32_t count = step_.steady_tables;
    if (count == 0 && !scales) return sweep([](Group&) {});
    Amp product[kPlaces];
#pragma unroll
    for (Amp& phase : product) phase = {scales ? kHalfScale : 1, 0};
    constexpr std::uint32_t kAtOnce = 2;  // Their loads wait together.
#pragma unroll 1
    for (std::uint32_t done = 0; done < count; done += kAtOnce) {
      Amp phases[kAtOnce][kPlaces];
#pragma unroll
      for (std::uint32_t i = 0; i < kAtOnce; ++i) {
        fetch_phases(phases[i], min(done + i, count - 1), first_.tables);
      }
#pragma unroll
      for (std::uint32_t i = 0; i < kAtOnce * kPlaces; ++i) {
        Amp& phase = product[i % kPlaces];
        if (done + i / kPlaces < count) phase = times(phase, phases[i / kPlaces][i % kPlaces]);
      }
    }
    float2 norm{};
    sweep([&](Group& group) {
      if constexpr (Tile::kSingle) add_squares(norm, group);
#pragma unroll
      for (int i = 0; i < kGroup; ++i) group[i] = times(group[i], product[i / 2]);
    });
    if (!scales) return;
    const float sum = warp_sum(norm.x + norm.y);
    if (lane() == 0) norm_ = sum;
  }

  // A sweep of their own keeps these tables' loads out of the tensor cores' way.
  __device__ __forceinline__ void apply_changing_tables() const {
    constexpr int kAtOnce = 2;
    const OwnCells<Tile> cells(step_.layout, first_);
    std::uint32_t changes[Tile::kRegisterBits];
#pragma unroll
    for (int b = 0; b < Tile::kRegisterBits; ++b) changes[b] = step_.layout.registers[b].tables;
#pragma unroll 1
    for (int round = 0; round < kGroups / kAtOnce; ++round) {
      Group groups[kAtOnce];
#pragma unroll
      for (int g = 0; g < kAtOnce; ++g) cells.read(groups[g], round * kAtOnce + g);
#pragma unroll 1
      for (std::uint32_t table = step_.steady_tables; table < step_.table_count; ++table) {
#pragma unroll
        for (int column = 0; column < 2 * kAtOnce; ++column) {
          const int number = (round * kAtOnce + column / 2) * kGroup + column % 2;
          Amp phases[kPlaces];
          fetch_phases(phases, table,
                       first_.tables ^ combine_first<Tile::kRegisterBits>(changes, number));
#pragma unroll
          for (int j = 0; j < kPlaces; ++j) {
            Amp& amplitude = groups[column / 2][2 * j + column % 2];
            amplitude = times(amplitude, phases[j]);
          }
        }
      }
#pragma unroll
      for (int g = 0; g < kAtOnce; ++g) cells.write(groups[g], round * kAtOnce + g);
    }
  }

  const Tile& tile_;
  const Stage<Tile> stage_;
  const StepCode& step_;
  float& norm_;
  const Word first_;
};

}  // namespace qstride::kernels::cuda
