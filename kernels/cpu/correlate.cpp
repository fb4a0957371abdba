// Sums correlations in parts, which the size of the state alone decides and which are added in
// order. A state that no core's cache holds is read in surveys, a tile at a time.
#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <vector>

#include "kernels/cpu/buffer.h"
#include "kernels/cpu/pair_sums.h"
#include "kernels/cpu/readout.h"
#include "kernels/cpu/run_pairs.h"
#include "kernels/survey_tile.h"

namespace qstride::kernels::cpu {
namespace {

constexpr int kFewestPairsInPartBits = 13;
constexpr int kMostPartsBits = 8;

// Rows take turns beyond so many partial sums.
constexpr Index kMostPartialSums = bit(20);

// A tile stays in the second-level cache, and spans nine directions beside its runs.
constexpr std::size_t kSurveyTileBytes = 512 << 10;
constexpr std::size_t kSurveyRunBytes = 1 << 10;
constexpr int kFewestSurveyTilesBits = 6;

// Copying the tiles takes about as long as reading the state for so many directions.
constexpr std::size_t kDirectionsWorthACopy = 2;

// The places of some correlations among those given.
using Slots = std::vector<std::uint32_t>;

struct Direction {
  Index direction;
  const Slots* slots;
};

template <class Real>
class Correlator {
 public:
  using Amplitude = std::complex<Real>;

  Correlator(const Amplitude* state, int address_bits, int live_bits,
             std::span<const Correlation> correlations, std::span<double> out, Team& team,
             const Poll& poll)
      : state_(state),
        address_bits_(address_bits),
        live_bits_(live_bits),
        all_(correlations),
        out_(out),
        team_(team),
        poll_(poll) {}

  void run() {
    std::ranges::fill(out_, 0.0);
    if (live_bits_ < kTileBits + kFewestSurveyTilesBits)
      return sum_in_place(Pairing(all_, live_bits_));
    std::map<Index, Slots> by_direction;
    for (std::uint32_t slot = 0; slot < all_.size(); ++slot) {
      by_direction[all_[slot].direction].push_back(slot);
    }
    std::vector<Direction> waiting;
    waiting.reserve(by_direction.size());
    for (const auto& [direction, slots] : by_direction) waiting.push_back({direction, &slots});
    while (!waiting.empty()) {
      Slots taken;
      std::size_t directions = 0;
      Vectors columns = fill_survey(waiting, kRunBits, kTileBits, [&](const Direction& one) {
        taken.insert(taken.end(), one.slots->begin(), one.slots->end());
        ++directions;
        return true;
      });
      if (directions <= kDirectionsWorthACopy) {
        sum_in_place(pairing_over(unit_vectors(live_bits_), taken, live_bits_));
        continue;
      }
      Index outer = low_bits(live_bits_);
      for (const Index column : columns) outer ^= std::bit_floor(column);
      for (; outer != 0; outer &= outer - 1) columns.push_back(outer & -outer);
      sum_by_tiles(columns, pairing_over(columns, taken, kTileBits));
    }
  }

 private:
  static constexpr int kTileBits = std::countr_zero(kSurveyTileBytes / sizeof(Amplitude));
  static constexpr int kRunBits = std::countr_zero(kSurveyRunBytes / sizeof(Amplitude));

  // For the amplitudes in the order of these columns, whose first `bits` span the directions.
  Pairing pairing_over(const Vectors& columns, const Slots& slots, int bits) const {
    const Basis basis(columns);
    std::vector<Correlation> some;
    for (const std::uint32_t slot : slots) {
      const auto [direction, sign] = all_[slot];
      some.push_back({basis.expand(direction).selection, pull_back(sign, columns)});
    }
    Pairing pairing(some, bits);
    for (PairTerm& term : pairing.terms) term.slot = slots[term.slot];
    return pairing;
  }

  void sum_in_place(const Pairing& pairing) {
    const int part_bits = std::clamp(live_bits_ - 1 - kFewestPairsInPartBits, 0, kMostPartsBits);
    const Index pairs = bit(live_bits_ - 1 - part_bits);
    const auto add = [&](const Amplitude* row, Index part, Index group, double* sums) {
      add_pairs(row, pairing, pairing.groups[group], {part * pairs, pairs}, sums);
    };
    sum_parts(pairing, part_bits, pairing.groups.size(), add);
  }

  void sum_by_tiles(std::span<const Index> columns, const Pairing& pairing) {
    const int part_bits = std::min(live_bits_ - kTileBits, kMostPartsBits);
    const Index tiles = bit(live_bits_ - kTileBits - part_bits);
    const Walk runs(columns.subspan(kRunBits, kTileBits - kRunBits));
    const auto add = [&](const Amplitude* row, Index part, Index /*share*/, double* sums) {
      auto* const room = room_of_thread(kSurveyTileBytes).as<Amplitude>();
      for (Index tile = part * tiles; tile < (part + 1) * tiles; ++tile) {
        copy_tile(row, runs, combine(columns.subspan(kTileBits), tile), room);
        for (const PairGroup& group : pairing.groups) {
          add_pairs(room, pairing, group, {0, bit(kTileBits - 1), tile << (kTileBits - 1)}, sums);
        }
      }
    };
    sum_parts(pairing, part_bits, 1, add);
  }

  // The hardware does not see from one run to the next.
  static void copy_tile(const Amplitude* row, const Walk& runs, Index origin, Amplitude* room) {
    constexpr Index kChunk = ChunkedWalk::kChunk;
    constexpr int kRunsAhead = 4;
    auto later = runs.from(origin);
    for (int i = 0; i < kRunsAhead; ++i) ++later;
    for (const Index run : runs.from(origin)) {
      for (Index i = 0; i < bit(kRunBits); i += kChunk, room += kChunk) {
        prefetch_chunk(row + *later + i);
        std::memcpy(room, row + run + i, kChunk * sizeof *room);
      }
      if (later != nullptr) ++later;
    }
  }

  // A task is one of so many shares of the terms, for one part of one row.
  template <class Add>
  void sum_parts(const Pairing& pairing, int part_bits, Index shares, Add add) {
    const Index count = pairing.terms.size();
    const Index rows = out_.size() / all_.size();
    const Index rows_at_once = std::clamp<Index>(kMostPartialSums / (count << part_bits), 1, rows);
    const Index reads = pairing.groups.size() / shares << (live_bits_ - part_bits);
    std::vector<double> partial;
    for (Index first_row = 0; first_row < rows; first_row += rows_at_once) {
      const Index some = std::min(rows_at_once, rows - first_row);
      const Index pieces = some << part_bits;
      partial.assign(pieces * count, 0.0);
      const auto work = [&](Index first, Index last) {
        for (Index task = first; task < last; ++task) {
          const Index piece = task / shares;
          add(state_ + ((first_row + (piece >> part_bits)) << address_bits_),
              piece & low_bits(part_bits), task % shares, &partial[piece * count]);
        }
      };
      const auto report = [&](double share) {
        if (!poll_) return;
        poll_((static_cast<double>(done_) + share * static_cast<double>(some * count)) /
              static_cast<double>(out_.size()));
      };
      if (done_ > 0) report(0);
      team_.split(pieces * shares, reads, std::ref(work), std::ref(report));
      for (Index piece = 0; piece < pieces; ++piece) {
        double* const sums = &out_[(first_row + (piece >> part_bits)) * all_.size()];
        for (Index t = 0; t < count; ++t) sums[pairing.terms[t].slot] += partial[piece * count + t];
      }
      done_ += some * count;
    }
  }

  const Amplitude* state_;
  int address_bits_;
  int live_bits_;
  std::span<const Correlation> all_;
  std::span<double> out_;
  Team& team_;
  const Poll& poll_;
  std::size_t done_ = 0;  // Of the sums in `out_`.
};

}  // namespace

template <class Real>
void correlate(const std::complex<Real>* state, int address_bits, int live_bits,
               std::span<const Correlation> correlations, std::span<double> out, Team& team,
               const Poll& poll) {
  Correlator<Real>(state, address_bits, live_bits, correlations, out, team, poll).run();
}

template void correlate(const std::complex<float>*, int, int, std::span<const Correlation>,
                        std::span<double>, Team&, const Poll&);
template void correlate(const std::complex<double>*, int, int, std::span<const Correlation>,
                        std::span<double>, Team&, const Poll&);

}  // namespace qstride::kernels::cpu
