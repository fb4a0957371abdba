// A step on tensor cores: phases in registers, then the matrix.
#pragma once

#include <cstdint>

#include "kernels/cuda/mma.cuh"
#include "kernels/cuda/tile.cuh"

namespace qstride::kernels::cuda {

template <class Tile>
class TensorStep {
 public:
  // A step that scales sets `norm` to this thread's share of the squared norm, before scaling.
  __device__ __forceinline__ TensorStep(const Tile& tile, Stage<Tile> stage, const Word& first,
                                        float& norm)
      : tile_(tile),
        stage_(stage),
        step_(stage.code()),
        norm_(norm),
        first_(first),
        cells_(step_.layout, first_),
        tables_(step_.table_count),
        scales_(Tile::kSingle && step_.scales != 0) {}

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
    const auto sweep = [&](auto prepare) {
      Group groups[2];
      read(groups[0], 0);
#pragma unroll
      for (int g = 0; g < kGroups; ++g) {
        // The compiler cannot tell that groups are disjoint, so it is told to read ahead.
        if (g + 1 < kGroups) read(groups[1 - g % 2], g + 1);
        prepare(groups[g % 2], g);
        multiply(groups[g % 2], matrix);
        write(groups[g % 2], g);
      }
    };
    if (const std::uint32_t steady = step_.steady_tables; steady < tables_) {
      with_changing_phases(steady, sweep);
    } else {
      with_steady_phases(sweep);
    }
  }

  __device__ __forceinline__ void run_by_warp_group() const {
    with_steady_phases([&](auto prepare) {
      WarpGroupProduct<Tile> products[2];
      Group group;
      read(group, 0);
#pragma unroll
      for (int g = 0; g < kGroups; ++g) {
        prepare(group, g);
        products[g % 2].halves.split(group);
        if (g + 1 < kGroups) read(group, g + 1);
        products[g % 2].start(shared_address(stage_.byte));
        if (g == 0) continue;
        products[1 - g % 2].template finish<1>();
        write(products[1 - g % 2].sums, g - 1);
      }
      products[1].template finish<0>();
      write(products[1].sums, kGroups - 1);
    });
  }

 private:
  using Amp = typename Tile::Amp;
  using Fragment = std::conditional_t<Tile::kSingle, uint4, double2>;
  static constexpr int kPlaces = 1 << (Tile::kTensorWidth - 2);
  static constexpr int kGroup = 2 * kPlaces;
  static constexpr int kGroups = (1 << Tile::kRegisterBits) / kGroup;
  using Group = Amp[kGroup];

  struct Phases {
    Amp of_place[kPlaces];
  };

  __device__ __forceinline__ void read(Group& group, int number) const {
#pragma unroll
    for (int i = 0; i < kGroup; ++i) group[i] = cells_[number * kGroup + i];
  }

  __device__ __forceinline__ void write(const Group& group, int number) const {
#pragma unroll
    for (int i = 0; i < kGroup; ++i) cells_[number * kGroup + i] = group[i];
  }

  __device__ __forceinline__ void multiply_by_table(Phases& phases, std::uint32_t table,
                                                    std::uint32_t arrays) const {
    const Amp* array = tile_.template array<Tile::kTensorWidth>(step_.tables[table], arrays);
    multiply_by_array(phases.of_place, array + lane() % 4 * kPlaces);
  }

  // The product of the first `count` tables, and of the scale.
  __device__ __forceinline__ Phases steady_phases(std::uint32_t count) const {
    Phases phases;
#pragma unroll
    for (Amp& phase : phases.of_place) phase = {scales_ ? kHalfScale : 1, 0};
#pragma unroll 1
    for (std::uint32_t table = 0; table < count; ++table) {
      multiply_by_table(phases, table, first_.tables);
    }
    return phases;
  }

  // Sweeps with `turn` applied to each group, and measures the norm on the way.
  template <class Sweep, class Turn>
  __device__ __forceinline__ void sweep_and_measure(Sweep sweep, Turn turn) const {
    float2 norm{};
    sweep([&](Group& group, int number) {
      if constexpr (Tile::kSingle) add_squares(norm, group);
      turn(group, number);
    });
    if (scales_) norm_ = norm.x + norm.y;
  }

  template <class Sweep>
  __device__ __forceinline__ void with_steady_phases(Sweep sweep) const {
    if (tables_ == 0 && !scales_) return sweep([](Group&, int) {});
    const Phases phases = steady_phases(tables_);
    sweep_and_measure(sweep, [&](Group& group, int) {
#pragma unroll
      for (int i = 0; i < kGroup; ++i) group[i] = times(group[i], phases.of_place[i / 2]);
    });
  }

  template <class Sweep>
  __device__ __forceinline__ void with_changing_phases(std::uint32_t steady, Sweep sweep) const {
    const Phases phases = steady_phases(steady);
    std::uint32_t changes[Tile::kRegisterBits];
#pragma unroll
    for (int b = 0; b < Tile::kRegisterBits; ++b) {
      changes[b] = step_.layout.registers[b].tables;
    }
    sweep_and_measure(sweep, [&](Group& group, int number) {
#pragma unroll
      for (int h = 0; h < 2; ++h) {
        Phases own = phases;
        const std::uint32_t arrays =
            first_.tables ^ combine_first<Tile::kRegisterBits>(changes, number * kGroup + h);
        multiply_by_table(own, steady, arrays);
#pragma unroll 1
        for (std::uint32_t table = steady + 1; table < tables_; ++table) {
          multiply_by_table(own, table, arrays);
        }
#pragma unroll
        for (int j = 0; j < kPlaces; ++j)
          group[2 * j + h] = times(group[2 * j + h], own.of_place[j]);
      }
    });
  }

  const Tile& tile_;
  const Stage<Tile> stage_;
  const StepCode& step_;
  float& norm_;
  const Word first_;
  const OwnCells<Tile> cells_;
  const std::uint32_t tables_;
  const bool scales_;
};

}  // namespace qstride::kernels::cuda
