// Copies an affine range block by block. A block holds runs of neighbours both in the state and in
// the output; it is read in the order of the first and written in that of the second.
#include <algorithm>
#include <array>

#include "kernels/cpu/readout.h"
#include "kernels/cpu/walk.h"
#include "kernels/subspace.h"

namespace qstride::kernels::cpu {
namespace {

constexpr int kRunBits = 5;
constexpr int kBlockBits = 2 * kRunBits;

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

}  // namespace

template <class Real>
void gather(std::span<const std::complex<Real>> live, const AffineRange& range,
            std::complex<Real>* out, Team& team) {
  const int bits = static_cast<int>(range.columns.size());
  const int block_bits = std::min(bits, kBlockBits);
  const Vectors nearest = nearest_first(range.columns);
  const auto state_run = std::span<const Index>(nearest).first(std::min(nearest.size(), kRunBits));

  // The first block_bits directions span a block, and the others count blocks.
  Basis items(unit_vectors(std::min(bits, kRunBits)));
  for (const Index direction : state_run) items.add(direction);
  for (const Index direction : unit_vectors(bits)) items.add(direction);
  const auto within = std::span<const Index>(items.vectors()).first(block_bits);
  const auto between = std::span<const Index>(items.vectors()).subspan(block_bits);

  Basis read_order(state_run);
  for (const Index direction : within) read_order.add(direction);
  Walk addresses;
  Walk slots;
  for (const Index direction : read_order.vectors()) {
    addresses.add(combine(range.columns, direction));
    slots.add(items.expand(direction).selection);
  }
  const Walk outputs(within);

  team.split(bit(bits - block_bits), bit(block_bits), [&](Index first, Index last) {
    std::array<Real, 2 << kBlockBits> storage;
    auto* const block = reinterpret_cast<std::complex<Real>*>(storage.data());
    for (Index number = first; number < last; ++number) {
      const Index item = combine(between, number);
      const Index next_item = number + 1 < last ? combine(between, number + 1) ^ item : 0;
      const Index next_address = combine(range.columns, next_item);
      auto slot = slots.from(0);
      for (const Index address : addresses.from(range.origin ^ combine(range.columns, item))) {
        __builtin_prefetch(live.data() + ((address ^ next_address) & (live.size() - 1)));
        block[*slot] = address < live.size() ? live[address] : Real{0};
        ++slot;
      }
      const std::complex<Real>* amplitude = block;
      for (const Index output : outputs.from(item)) {
        __builtin_prefetch(out + (output ^ next_item));
        out[output] = *amplitude++;
      }
    }
  });
}

template void gather(std::span<const std::complex<float>>, const AffineRange&, std::complex<float>*,
                     Team&);
template void gather(std::span<const std::complex<double>>, const AffineRange&,
                     std::complex<double>*, Team&);

}  // namespace qstride::kernels::cpu
