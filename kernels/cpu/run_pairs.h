// Goes through one range of addresses, the *lead*, in runs of neighbours, and brings each run the
// amplitudes of the same items of another range, its *partners*. Where reading those in the lead's
// order would miss the cache, each tile of them is first copied to a buffer in its own order.
#pragma once

#include <algorithm>
#include <array>
#include <complex>
#include <cstring>
#include <span>

#include "kernels/backend.h"
#include "kernels/cpu/chunked_walk.h"

namespace qstride::kernels::cpu {

inline constexpr int kPairedTileBits = 10;  // Two buffers stay in the first-level cache.
inline constexpr int kLongestPairedRunBits = 8;

// Those from address `end` up are zero, and are not read.
template <class Amplitude>
struct LiveAmplitudes {
  const Amplitude* first;
  Index end = ~Index{0};
};

// Uninitialised memory for so many amplitudes.
template <class Amplitude, int kBits = kLongestPairedRunBits>
class RunRoom {
 public:
  Amplitude* data() { return reinterpret_cast<Amplitude*>(parts_.data()); }

 private:
  alignas(64) std::array<typename Amplitude::value_type, 2 << kBits> parts_;
};

// g++ drops a call of any function that does nothing but prefetch, unless it sees some effect.
inline void prefetch_line(const void* line) {
  __builtin_prefetch(line);
  asm volatile("");
}

template <class Number>
void prefetch_chunk(const Number* first) {
  for (Index i = 0; i < ChunkedWalk::kChunk; i += 64 / sizeof(Number)) prefetch_line(first + i);
}

// The places first ^ combine(steps, i) of some amplitudes.
class RunShape {
 public:
  RunShape() = default;
  explicit RunShape(std::span<const Index> steps);

  bool is_in_order() const { return in_order_; }
  bool is_dense() const { return is_dense_; }  // It fills a range of places, in some order.

  // Returns the amplitudes in their order: where they lie, or else copied to `room`. kMayLeave
  // tells whether any can lie past the live ones. `meanwhile` gets the first item of each chunk.
  template <bool kMayLeave, class Amplitude, class Meanwhile>
  const Amplitude* read(LiveAmplitudes<Amplitude> live, Index first, Amplitude* room,
                        Meanwhile meanwhile) const {
    if (in_order_ && (first & (length_ - 1)) == 0 && first + length_ <= live.end) {
      for (Index i = 0; i < length_; i += ChunkedWalk::kChunk) meanwhile(i);
      return live.first + first;
    }
    static constexpr Amplitude kZero;
    const std::array offsets = places_.offsets;
    Amplitude* out = room;
    const auto copy = [&](Index place) {
      std::memcpy(out++, kMayLeave && place >= live.end ? &kZero : live.first + place,
                  sizeof kZero);
    };
    if (length_ < offsets.size()) {
      for (Index i = 0; i < length_; ++i) copy(first ^ offsets[i]);
      return room;
    }
    for (const Index chunk : places_.chunks.from(first)) {
      meanwhile(out - room);
      copy(chunk);
#pragma GCC unroll 8
      for (Index i = 1; i < offsets.size(); ++i) copy(chunk ^ offsets[i]);
    }
    return room;
  }

  // The chunk that begins with an item.
  template <class Amplitude>
  void prefetch(const Amplitude* amplitudes, Index first, Index item) const {
    if (is_dense_) return prefetch_chunk(amplitudes + (first & -length_) + item);
    first ^= combine(steps_, item);
    for (const Index offset : places_.offsets) prefetch_line(amplitudes + (first ^ offset));
  }

 private:
  ShortList<Index, kLongestPairedRunBits> steps_;
  ChunkedWalk places_;
  Index length_ = 1;
  bool in_order_ = true;
  bool is_dense_ = true;
};

class RunPairs {
 public:
  // The columns of the lead are independent.
  RunPairs(const AffineRange& lead, const AffineRange& partners);

  Index tasks() const { return (tiles() + kTaskTiles - 1) / kTaskTiles; }
  Index run_length() const { return bit(run_bits_); }

  // Calls use(run, read) for each run of `lead` in one of the tasks. read(room) returns its
  // partners among the `live` amplitudes, as RunShape::read() does.
  template <class Lead, class Amplitude, class Use>
  void visit(Lead* lead, LiveAmplitudes<Amplitude> live, Index task, Use use) const {
    const Index first = task * kTaskTiles;
    const Index last = std::min(first + kTaskTiles, tiles());
    if (!buffered_) {
      for (Index tile = first; tile < last; ++tile) {
        const auto pair = [&](Lead* run, Index /*number*/, Index place, Index, auto prefetch) {
          use(run, [&](Amplitude* room) { return read(in_run_, live, place, room, prefetch); });
        };
        visit_tile(lead, live, tile, tile, pair);
      }
      return;
    }
    // While one buffer is read, the next tile goes to the other, so both ranges stream at once.
    std::array<RunRoom<Amplitude, kPairedTileBits>, 2> buffers;
    const auto buffer = [&](Index tile) { return buffers[tile % 2].data(); };
    const auto fill = [&](Index tile, Index number, Index place) {
      Amplitude* const room = buffer(tile) + (number << run_bits_);
      const Amplitude* const run =
          read(in_source_run_, live, place & ~skew_mask_, room, [](Index) {});
      if (run != room) std::memcpy(room, run, sizeof(Amplitude) << run_bits_);
    };
    for (Index number = 0; const Index place : source_runs_.from(source_start(first))) {
      fill(first, number++, place);
    }
    for (Index tile = first; tile < last; ++tile) {
      const LiveAmplitudes<Amplitude> cells{buffer(tile)};
      const auto pair = [&](Lead* run, Index number, Index cell, Index next_place, auto prefetch) {
        if (tile + 1 < last) fill(tile + 1, number, next_place);
        use(run, [&](Amplitude* room) { return in_run_.read<false>(cells, cell, room, prefetch); });
      };
      visit_tile(lead, live, tile, tile + 1, pair);
    }
  }

 private:
  // Its first columns span a tile.
  struct Range {
    Index origin;
    Vectors columns;
  };

  static constexpr Index kTaskTiles = 64;
  static constexpr Index kAheadBytes = 4096;  // Of partners, from a prefetch to its use.

  Index tiles() const { return bit(lead_.columns.size() - tile_bits_); }

  // The tiles go round, so that those after the last can be prefetched.
  Index start(const Range& range, Index tile) const {
    return range.origin ^
           combine(std::span(range.columns).subspan(tile_bits_), tile & (tiles() - 1));
  }
  Index source_start(Index tile) const { return start(partners_, tile); }

  template <class Amplitude, class Meanwhile>
  const Amplitude* read(const RunShape& shape, LiveAmplitudes<Amplitude> live, Index first,
                        Amplitude* room, Meanwhile meanwhile) const {
    return reach_ < live.end ? shape.read<false>(live, first, room, meanwhile)
                             : shape.read<true>(live, first, room, meanwhile);
  }

  // Calls pair() with each run of a tile, its number, the place of its first partner, that of the
  // run with the same number in the tile `source`, and what prefetches a chunk of two later runs.
  template <class Lead, class Amplitude, class Pair>
  void visit_tile(Lead* lead, LiveAmplitudes<Amplitude> live, Index tile, Index source,
                  Pair pair) const {
    const Index length = run_length();
    const Index count = lead_runs_.size();
    const Index origin = start(lead_, tile);
    const Index own = source_start(tile);
    const Index first = (buffered_ ? own & skew_mask_ : own) ^ combine(cells_, origin % length);
    auto run = lead_runs_.from(origin & -length);
    auto partner = partner_runs_.from(first);
    auto place = source_runs_.from(source_start(source));
    // These go ahead, and on into the next tile.
    auto later_run = run;
    auto later_place = place;
    const auto advance = [&] {
      ++later_run;
      ++later_place;
      if (later_run != nullptr) return;
      later_run = lead_runs_.from(start(lead_, tile + 1) & -length);
      later_place = source_runs_.from(source_start(source + 1));
    };
    const Index ahead = prefetches_ ? std::min(count, kAheadBytes / sizeof(Amplitude) / length) : 0;
    for (Index i = 0; i < ahead; ++i) advance();
    for (Index number = 0; number < count; ++number, ++run, ++partner, ++place) {
      if (!prefetches_) {
        pair(lead + *run, number, *partner, *place, [](Index) {});
        continue;
      }
      Lead* const leads = lead + *later_run;
      pair(lead + *run, number, *partner, *place, [&, leads, later = *later_place](Index item) {
        prefetch_chunk(leads + item);
        if (later < live.end) in_source_run_.prefetch(live.first, later, item);
      });
      advance();
    }
  }

  Range lead_;
  Range partners_;
  int tile_bits_;
  int run_bits_ = 0;
  bool buffered_ = false;
  bool prefetches_ = false;
  Index reach_;  // Has every bit that the address of a partner can have.
  Walk lead_runs_;

  // Where the partners are: in the buffer, or else among the amplitudes.
  Vectors cells_;
  RunShape in_run_;
  Walk partner_runs_;

  // The same tile in the order in which it is read from memory.
  RunShape in_source_run_;
  Walk source_runs_;
  Index skew_mask_ = 0;  // A run that is in order is copied from its lowest address.
};

}  // namespace qstride::kernels::cpu
