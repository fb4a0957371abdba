// Goes by tiles, in which both ranges have long runs. Memory is only ever read run by run: where
// the two differ in their order, the ket's tile passes through a buffer that stays in the cache.
#include "kernels/cpu/dot.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <vector>

#include "kernels/cpu/team.h"
#include "kernels/subspace.h"

namespace qstride::kernels::cpu {
namespace {

constexpr int kDotTileBits = 10;  // Two buffers stay in the first-level cache.
constexpr int kDotRunBits = 7;
constexpr int kDotChunkBits = 3;  // Of the amplitudes that a loop takes at a time.
constexpr Index kDotChunk = bit(kDotChunkBits);
constexpr int kDotTaskBits = 6;   // In tiles.
constexpr Index kDotAhead = 128;  // The amplitudes from a prefetch to its use.

using Pair = double __attribute__((vector_size(16)));

std::vector<Index> all_combinations(std::span<const Index> columns) {
  std::vector<Index> offsets(bit(static_cast<int>(columns.size())));
  for (Index i = 1; i < offsets.size(); ++i) {
    offsets[i] = offsets[i & (i - 1)] ^ columns[std::countr_zero(i)];
  }
  return offsets;
}

// A tile of each range in the order of its addresses, and how the two correspond.
struct DotTiles {
  DotTiles(const AffineRange& bra, const AffineRange& ket)
      : bits(std::min(static_cast<int>(bra.columns.size()), kDotTileBits)) {
    const Vectors bra_rows = Subspace(bra.columns.first(bits)).reduced_rows();
    const Vectors ket_rows = Subspace(ket.columns.first(bits)).reduced_rows();
    while (run_bits < std::min(bits, kDotRunBits) &&
           (bra_rows[run_bits] | ket_rows[run_bits]) == bit(run_bits)) {
      ++run_bits;
    }
    const Basis by_bra(bra.columns.first(bits));
    Vectors cells;
    for (const Index row : bra_rows)
      cells.push_back(combine(ket.columns, by_bra.expand(row).selection));
    buffered = run_bits >= kDotChunkBits &&
               std::ranges::any_of(std::span<const Index>(cells).first(run_bits),
                                   [&](Index cell) { return cell >= bit(run_bits); });
    if (buffered) {
      const Basis by_ket(ket_rows);
      for (Index& cell : cells) cell = by_ket.expand(cell).selection;
    }
    ket_runs =
        all_combinations(std::span<const Index>(buffered ? ket_rows : cells).subspan(run_bits));
    bra_runs = all_combinations(std::span<const Index>(bra_rows).subspan(run_bits));
    run_cells = all_combinations(std::span<const Index>(cells).subspan(run_bits));
    cells_in_run = all_combinations(std::span<const Index>(cells).first(run_bits));
  }

  int bits;
  int run_bits = 0;
  bool buffered = false;
  std::vector<Index> bra_runs, ket_runs;
  // Where the partners of the bra's amplitudes are: in the buffer, or else in the ket.
  std::vector<Index> run_cells, cells_in_run;
};

template <class Real>
void prefetch_chunk(const std::complex<Real>* chunk) {
  for (Index i = 0; i < kDotChunk; i += 64 / sizeof(*chunk)) __builtin_prefetch(chunk + i);
}

class DotSum {
 public:
  template <class BraReal, class KetReal>
  void add(const std::complex<BraReal>& bra, const std::complex<KetReal>& ket) {
    const Pair a{bra.real(), bra.imag()};
    const Pair b{ket.real(), ket.imag()};
    straight_ += a * b;
    crossed_ += a * Pair{b[1], b[0]};
  }

  Complex value() const { return {straight_[0] + straight_[1], crossed_[0] - crossed_[1]}; }

 private:
  Pair straight_{};
  Pair crossed_{};
};

// Where the runs of a tile of one state start, and beyond them those of the next.
struct DotRuns {
  Index operator[](Index run) const { return firsts[run >> bits] ^ offsets[run & low_bits(bits)]; }

  std::array<Index, 2> firsts;
  const Index* offsets;
  int bits;
};

template <class BraReal, class KetReal>
class DotTask {
  using Bra = std::complex<BraReal>;
  using Ket = std::complex<KetReal>;

 public:
  DotTask(const AmplitudeRange& bra, const AmplitudeRange& ket, const DotTiles& tiles)
      : bra_(bra), ket_(ket), tiles_(tiles) {}

  Complex sum(Index first, Index count) const {
    const auto* const kets = static_cast<const Ket*>(ket_.amplitudes);
    Complex sum = 0;
    if (!tiles_.buffered) {
      for (Index tile = first; tile < first + count; ++tile) {
        sum += multiply<false>(tile, kets, start(ket_, tile), nullptr);
      }
      return sum;
    }
    alignas(64) std::array<KetReal, 4 << kDotTileBits> storage;
    const auto buffer = [&](Index tile) {
      return reinterpret_cast<Ket*>(storage.data()) + (tile % 2 << kDotTileBits);
    };
    const DotRuns runs = runs_of(ket_, tiles_.ket_runs, first);
    const Index length = bit(tiles_.run_bits);
    for (Index run = 0; run < tiles_.ket_runs.size(); ++run) {
      std::copy_n(kets + (runs[run] & -length), length, buffer(first) + run * length);
    }
    for (Index tile = first; tile < first + count; ++tile) {
      sum += multiply<true>(tile, buffer(tile), start(ket_, tile) % length, buffer(tile + 1));
    }
    return sum;
  }

 private:
  // The tiles go round, so that those after the last can be read.
  Index start(const AmplitudeRange& operand, Index tile) const {
    const auto columns = operand.range.columns.subspan(tiles_.bits);
    return operand.range.origin ^
           combine(columns, tile & low_bits(static_cast<int>(columns.size())));
  }

  DotRuns runs_of(const AmplitudeRange& operand, const std::vector<Index>& offsets,
                  Index tile) const {
    return {{start(operand, tile), start(operand, tile + 1)},
            offsets.data(),
            tiles_.bits - tiles_.run_bits};
  }

  // While `partners` is one buffer, the ket's next tile goes to the other, so both states stream at
  // once.
  template <bool kBuffered>
  Complex multiply(Index tile, const Ket* partners, Index first_cell, Ket* next) const {
    const auto* const bras = static_cast<const Bra*>(bra_.amplitudes);
    const auto* const kets = static_cast<const Ket*>(ket_.amplitudes);
    const DotRuns in_bra = runs_of(bra_, tiles_.bra_runs, tile);
    const DotRuns in_ket = runs_of(ket_, tiles_.ket_runs, kBuffered ? tile + 1 : tile);
    const Index* const cells = tiles_.cells_in_run.data();
    const Index length = bit(tiles_.run_bits);
    const Index ahead = std::min(kDotAhead >> tiles_.run_bits, tiles_.bra_runs.size());
    first_cell ^= cells[in_bra[0] % length];
    std::array<DotSum, 2> sums;
    for (Index run = 0; run < tiles_.bra_runs.size(); ++run) {
      const Bra* const from = bras + (in_bra[run] & -length);
      const Ket* const next_from = kets + (in_ket[run] & -length);
      const Bra* const later_bras = bras + (in_bra[run + ahead] & -length);
      const Ket* const later_kets = kets + (in_ket[run + ahead] & -length);
      const Index cell = first_cell ^ tiles_.run_cells[run];
      Index i = 0;
      for (; i + kDotChunk <= length; i += bit(kDotChunkBits)) {
        prefetch_chunk(later_bras + i);
        prefetch_chunk(later_kets + i);
        if constexpr (kBuffered) {
          std::memcpy(next + run * length + i, next_from + i, sizeof(Ket) << kDotChunkBits);
        }
#pragma GCC unroll 8
        for (Index j = 0; j < kDotChunk; ++j) {
          sums[j % 2].add(from[i + j], partners[cell ^ cells[i + j]]);
        }
      }
      for (; i < length; ++i) sums[0].add(from[i], partners[cell ^ cells[i]]);
    }
    return sums[0].value() + sums[1].value();
  }

  const AmplitudeRange& bra_;
  const AmplitudeRange& ket_;
  const DotTiles& tiles_;
};

template <class BraReal, class KetReal>
Complex dot_of(const AmplitudeRange& bra, const AmplitudeRange& ket, int threads,
               const Poll& poll) {
  const int bits = static_cast<int>(bra.range.columns.size());
  const DotTiles tiles(bra.range, ket.range);
  const DotTask<BraReal, KetReal> work(bra, ket, tiles);
  const int task_bits = std::min(bits - tiles.bits, kDotTaskBits);
  std::vector<Complex> sums(bit(bits - tiles.bits - task_bits));
  const int workers = Team(threads).workers_for(sums.size(), bit(bits));
  const auto sum_task = [&](Index task, int /*worker*/) {
    sums[task] = work.sum(task << task_bits, bit(task_bits));
  };
  Team::run(workers, sums.size(), sum_task, poll);
  return std::accumulate(sums.begin(), sums.end(), Complex());
}

}  // namespace

Complex dot(const AmplitudeRange& bra, const AmplitudeRange& ket, int threads, const Poll& poll) {
  if (bra.precision == ket.precision) {
    return bra.precision == Precision::kSingle ? dot_of<float, float>(bra, ket, threads, poll)
                                               : dot_of<double, double>(bra, ket, threads, poll);
  }
  return bra.precision == Precision::kSingle
             ? dot_of<float, double>(bra, ket, threads, poll)
             : std::conj(dot_of<float, double>(ket, bra, threads, poll));
}

}  // namespace qstride::kernels::cpu
