// Copies tiles between the state, where parts are interleaved, and a thread's buffer of packs.
#if defined(QSTRIDE_TRANSFER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_TRANSFER_INL_H
#undef QSTRIDE_TRANSFER_INL_H
#else
#define QSTRIDE_TRANSFER_INL_H
#endif

#include <algorithm>
#include <complex>

#include "kernels/cpu/instruction_set.h"
#include "kernels/cpu/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::cpu::HWY_NAMESPACE {

// The processor cannot foresee a tile's addresses, so they are prefetched this far ahead.
inline constexpr Index kPrefetchBytes = 2048;
inline constexpr Index kLineBytes = 64;

template <class Real>
Index first_offset(const Transfer& transfer, const Tile<Real>& tile) {
  return transfer.origin ^ combine(transfer.tiles, tile.number);
}

// The pack whose lane 0 is the cell at `offset`.
template <Transfer::Lanes kFrom, class Real, class Indices>
HWY_INLINE Pack<Real> collect_pack(const Real* buffer, Index offset, Indices lane_offsets) {
  if constexpr (kFrom == Transfer::kInOrder) {
    return load_pack(buffer + offset);
  } else if constexpr (kFrom == Transfer::kShuffled) {
    return load_pack_from_cell(buffer, offset);
  } else {
    const hn::DFromV<Indices> tag;
    const auto at = hn::Xor(lane_offsets, hn::Set(tag, static_cast<hn::TFromV<Indices>>(offset)));
    return {hn::GatherIndex(Tag<Real>(), buffer, at),
            hn::GatherIndex(Tag<Real>(), buffer + kLanes<Real>, at)};
  }
}

// Pack by pack, writes the tile `out` from the buffer and reads the tile `in` to it. To do both in
// one loop, each pack must be stored from where the other's is loaded to. The packs go in strips
// that all have the same shape, and each prefetches the next.
template <bool kStores, bool kLoads, Transfer::Lanes kFrom, class Real>
void copy_packs(const Transfer& transfer, Real* buffer, const Tile<Real> out, const Tile<Real> in) {
  const Tag<Real> tag;
  const hn::RebindToSigned<Tag<Real>> index_tag;
  constexpr Index kPackBytes = kLanes<Real> * sizeof(*in.row);
  alignas(64) hn::TFromD<decltype(index_tag)> lanes[kLanes<Real>] = {};
  for (Index lane = 0; kFrom == Transfer::kScattered && lane < kLanes<Real>; ++lane) {
    lanes[lane] = static_cast<int>(combine(transfer.lane_offsets, lane));
  }
  const auto lane_offsets = hn::Load(index_tag, lanes);

  const Index packs = transfer.addresses.size();
  const Index length = std::min(packs, kPrefetchBytes / kPackBytes);
  Index addresses[kPrefetchBytes / kPackBytes];
  Index offsets[kPrefetchBytes / kPackBytes];
  addresses[0] = offsets[0] = 0;
  for (Index i = 1; i < length; ++i) {
    addresses[i] = addresses[i - 1] ^ transfer.addresses.move_to(i);
    offsets[i] = offsets[i - 1] ^ transfer.offsets.move_to(i);
  }

  Index strip = 0;
  Index origin = kStores ? first_offset(transfer, out) : 0;
  for (Index end = length; end <= packs; end += length) {
    const Index next = strip ^ addresses[length - 1] ^ transfer.addresses.move_to(end);
    for (Index i = 0; i < length; ++i) {
      const Index offset = origin ^ offsets[i];
      if constexpr (kStores) {
        const Pack<Real> pack = collect_pack<kFrom>(buffer, offset, lane_offsets);
        const Index address = out.first_address ^ strip ^ addresses[i];
        hn::StoreInterleaved2(pack.re, pack.im, tag, reinterpret_cast<Real*>(out.row + address));
      }
      if constexpr (kLoads) {
        const std::complex<Real>* ahead = in.row + (in.first_address ^ next ^ addresses[i]);
        for (Index byte = 0; byte < kPackBytes; byte += kLineBytes) {
          __builtin_prefetch(reinterpret_cast<const char*>(ahead) + byte);
        }
        const Index address = in.first_address ^ strip ^ addresses[i];
        Pack<Real> pack = zero_pack<Real>();
        if (address < in.live_addresses) {
          hn::LoadInterleaved2(tag, reinterpret_cast<const Real*>(in.row + address), pack.re,
                               pack.im);
        }
        store_pack(pack, buffer + (offset & ~(kLanes<Real> - 1)));
      }
    }
    strip = next;
    origin ^= offsets[length - 1] ^ transfer.offsets.move_to(end);
  }
}

template <bool kLoads, class Real>
void store_packs(const Transfer& store, Real* buffer, const Tile<Real>& out, const Tile<Real>& in) {
  if (store.lanes == Transfer::kInOrder) {
    copy_packs<true, kLoads, Transfer::kInOrder>(store, buffer, out, in);
  } else if (kLoads || store.lanes == Transfer::kShuffled) {
    copy_packs<true, kLoads, Transfer::kShuffled>(store, buffer, out, in);
  } else {
    copy_packs<true, false, Transfer::kScattered>(store, buffer, out, in);
  }
}

template <class Real>
void store_tile(const Transfer& store, Real* buffer, const Tile<Real> out) {
  if (store.by_packs) return store_packs<false>(store, buffer, out, out);
  auto offset = store.offsets.from(first_offset(store, out));
  for (const Index address : store.addresses.from(out.first_address)) {
    out.row[address] = {buffer[*offset], buffer[*offset + kLanes<Real>]};
    ++offset;
  }
}

template <class Real>
void load_tile(const Transfer& load, Real* buffer, const Tile<Real> in) {
  if (load.by_packs) return copy_packs<false, true, Transfer::kInOrder>(load, buffer, in, in);
  auto offset = load.offsets.from(0);
  for (const Index address : load.addresses.from(in.first_address)) {
    const std::complex<Real> amplitude = address < in.live_addresses ? in.row[address] : Real{0};
    buffer[*offset] = amplitude.real();
    buffer[*offset + kLanes<Real>] = amplitude.imag();
    ++offset;
  }
}

template <class Real>
void exchange_tiles(const Program<Real>& program, Real* buffer, const Tile<Real>* out,
                    const Tile<Real>* in) {
  if (out != nullptr && in != nullptr && program.store.by_packs && !program.rearranges) {
    store_packs<true>(program.store, buffer, *out, *in);
  } else {
    if (out != nullptr) store_tile(program.store, buffer, *out);
    if (in != nullptr) load_tile(program.load, buffer, *in);
  }
  if (in != nullptr && in->live_addresses == 0) buffer[0] = 1;
}

}  // namespace qstride::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
