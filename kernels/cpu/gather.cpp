// Copies an affine range block by block. A block holds runs of neighbours both in the state and in
// the output; it is read in the order of the first and written in that of the second.
#include <algorithm>
#include <array>

#include "kernels/cpu/chunked_walk.h"
#include "kernels/cpu/readout.h"
#include "kernels/subspace.h"

namespace qstride::kernels::cpu {
namespace {

constexpr int kRunBits = 5;
constexpr int kBlockBits = 2 * kRunBits;

// So many amplitudes stay in the cache, in whatever order they are read.
constexpr int kMostUnblockedBits = 12;

// Directions among the items, in the order of how far they move the address.
Vectors nearest_first(std::span<const Index> columns) {
  Basis basis;
  Vectors items;  // Of the vectors of `basis`.
  for (int j = 0; j < std::ssize(columns); ++j) {
    basis.add(columns[j]);
    if (basis.size() > items.size()) items.push_back(bit(j));
  }
  Vectors directions;
  for (const Index address : Subspace(columns).reduced_rows()) {
    directions.push_back(combine(items, basis.expand(address).selection));
  }
  return directions;
}

// Writes what `read` makes of each address. Addresses from `live_end` up are not prefetched.
template <class Real, class Out, class Read>
void gather_blocks(const std::complex<Real>* state, Index live_end, const AffineRange& range,
                   Out* out, Team& team, Read read) {
  const int bits = static_cast<int>(range.columns.size());
  if (bits <= kMostUnblockedBits) {
    const ChunkedWalk addresses(range.columns);
    const auto offsets =
        std::span(addresses.offsets).first(std::min(bit(bits), ChunkedWalk::kChunk));
    for (const Index chunk : addresses.chunks.from(range.origin)) {
#pragma GCC unroll 8
      for (const Index offset : offsets) *out++ = read(chunk ^ offset);
    }
    return;
  }
  const Vectors nearest = nearest_first(range.columns);
  const auto state_run = std::span<const Index>(nearest).first(std::min(nearest.size(), kRunBits));

  // The first kBlockBits directions span a block, and the others count blocks.
  Basis items(unit_vectors(kRunBits));
  for (const Index direction : state_run) items.add(direction & ~low_bits(kRunBits));
  for (const Index direction : unit_vectors(bits)) items.add(direction);
  const auto within = std::span<const Index>(items.vectors()).first(kBlockBits);
  const auto between = std::span<const Index>(items.vectors()).subspan(kBlockBits);

  Basis read_order(state_run);
  for (const Index direction : within) read_order.add(direction);
  Vectors address_steps;
  Vectors slot_steps;
  for (const Index direction : read_order.vectors()) {
    address_steps.push_back(combine(range.columns, direction));
    slot_steps.push_back(items.expand(direction).selection);
  }
  const ChunkedWalk addresses(address_steps);
  const ChunkedWalk slots(slot_steps);
  // Only the first directions move within a run of the output, so it is copied as it is.
  const Walk runs(within.subspan(kRunBits));

  team.split(bit(bits - kBlockBits), bit(kBlockBits), [&](Index first, Index last) {
    alignas(64) std::array<std::byte, sizeof(Out) << kBlockBits> storage;
    auto* const block = reinterpret_cast<Out*>(storage.data());
    for (Index number = first; number < last; ++number) {
      const Index item = combine(between, number);
      const Index next_item = number + 1 < last ? combine(between, number + 1) ^ item : 0;
      const Index next_address = combine(range.columns, next_item);
      auto slot = slots.chunks.from(0);
      for (const Index chunk : addresses.chunks.from(range.origin ^ combine(range.columns, item))) {
#pragma GCC unroll 8
        for (Index i = 0; i < ChunkedWalk::kChunk; ++i) {
          const Index address = chunk ^ addresses.offsets[i];
          if (i * sizeof *state % 64 == 0) {
            __builtin_prefetch(state + ((address ^ next_address) & (live_end - 1)));
          }
          block[*slot ^ slots.offsets[i]] = read(address);
        }
        ++slot;
      }
      const Out* run = block;
      for (const Index output : runs.from(item)) {
        for (Index i = 0; i < bit(kRunBits); i += 64 / sizeof(Out)) {
          __builtin_prefetch(out + (output ^ next_item) + i);
        }
        std::copy_n(run, bit(kRunBits), out + output);
        run += bit(kRunBits);
      }
    }
  });
}

}  // namespace

template <class Real>
void gather(std::span<const std::complex<Real>> live, const AffineRange& range,
            std::complex<Real>* out, Team& team) {
  gather_blocks(live.data(), live.size(), range, out, team, [live](Index address) {
    return address < live.size() ? live[address] : std::complex<Real>();
  });
}

template <class Real>
void gather_probabilities(const std::complex<Real>* state, const AffineRange& range, double* out,
                          Team& team) {
  gather_blocks(state, bit(kMaxIndexBits), range, out, team,
                [state](Index address) { return probability(state[address]); });
}

template void gather(std::span<const std::complex<float>>, const AffineRange&, std::complex<float>*,
                     Team&);
template void gather(std::span<const std::complex<double>>, const AffineRange&,
                     std::complex<double>*, Team&);
template void gather_probabilities(const std::complex<float>*, const AffineRange&, double*, Team&);
template void gather_probabilities(const std::complex<double>*, const AffineRange&, double*, Team&);

}  // namespace qstride::kernels::cpu
