// Copies tiles between the state, where parts are interleaved, and a thread's buffer of packs.
#if defined(QSTRIDE_TRANSFER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_TRANSFER_INL_H
#undef QSTRIDE_TRANSFER_INL_H
#else
#define QSTRIDE_TRANSFER_INL_H
#endif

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

// Pack by pack, writes the tile `out` from the buffer and reads the tile `in` to it. To do both in
// one loop, each pack must be stored from where the other's is loaded to.
template <bool kStores, bool kLoads, class Real>
void copy_packs(const Transfer& transfer, Real* buffer, const Tile<Real> out, const Tile<Real> in) {
  const Tag<Real> tag;
  constexpr Index kPackBytes = kLanes<Real> * sizeof(*in.row);
  auto offset = transfer.offsets.from(kStores ? first_offset(transfer, out) : 0);
  auto ahead = transfer.addresses.from(in.first_address);
  for (Index i = 0; i < kPrefetchBytes / kPackBytes && ahead != ahead.end(); ++i) ++ahead;
  for (const Index step : transfer.addresses.from(0)) {
    if constexpr (kStores) {
      const Pack<Real> pack =
          transfer.shuffles ? load_pack_from_cell(buffer, *offset) : load_pack(buffer + *offset);
      hn::StoreInterleaved2(pack.re, pack.im, tag,
                            reinterpret_cast<Real*>(out.row + (out.first_address ^ step)));
    }
    if constexpr (kLoads) {
      if (ahead != ahead.end()) {
        for (Index byte = 0; byte < kPackBytes; byte += kLineBytes) {
          __builtin_prefetch(reinterpret_cast<const char*>(in.row + *ahead) + byte);
        }
        ++ahead;
      }
      const Index address = in.first_address ^ step;
      Pack<Real> pack = zero_pack<Real>();
      if (address < in.live_addresses) {
        hn::LoadInterleaved2(tag, reinterpret_cast<const Real*>(in.row + address), pack.re,
                             pack.im);
      }
      store_pack(pack, buffer + (*offset & ~(kLanes<Real> - 1)));
    }
    ++offset;
  }
}

template <class Real>
void store_tile(const Transfer& store, Real* buffer, const Tile<Real> out) {
  if (store.by_packs) return copy_packs<true, false>(store, buffer, out, out);
  auto offset = store.offsets.from(first_offset(store, out));
  for (const Index address : store.addresses.from(out.first_address)) {
    out.row[address] = {buffer[*offset], buffer[*offset + kLanes<Real>]};
    ++offset;
  }
}

template <class Real>
void load_tile(const Transfer& load, Real* buffer, const Tile<Real> in) {
  if (load.by_packs) return copy_packs<false, true>(load, buffer, in, in);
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
    copy_packs<true, true>(program.store, buffer, *out, *in);
  } else {
    if (out != nullptr) store_tile(program.store, buffer, *out);
    if (in != nullptr) load_tile(program.load, buffer, *in);
  }
  if (in != nullptr && in->live_addresses == 0) buffer[0] = 1;
}

}  // namespace qstride::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
