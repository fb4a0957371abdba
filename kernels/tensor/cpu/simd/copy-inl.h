// The loops that follow a Copy.
#if defined(QSTRIDE_TENSOR_COPY_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_TENSOR_COPY_INL_H
#undef QSTRIDE_TENSOR_COPY_INL_H
#else
#define QSTRIDE_TENSOR_COPY_INL_H
#endif

#include <algorithm>
#include <cstring>

#include "kernels/tensor/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::tensor::cpu::HWY_NAMESPACE {

// The last piece overlaps the one before, so `length` is at least kPiece.
template <int kPiece>
void copy_runs(const Copy& copy, const std::byte* from, std::byte* to, Lookahead& ahead) {
  const hn::CappedTag<std::uint8_t, kPiece> tag;
  const auto piece = static_cast<Offset>(hn::Lanes(tag));
  const Offset last = copy.length - piece;
  for (const Pair outer : copy.outer) {
    for (const Pair inner : copy.inner) {
      const auto* in = reinterpret_cast<const std::uint8_t*>(from + outer.first + inner.first);
      auto* out = reinterpret_cast<std::uint8_t*>(to + outer.second + inner.second);
      ahead.advance(copy.length / kCacheLineBytes + 1);
      for (Offset at = 0; at < last; at += piece) {
        hn::StoreU(hn::LoadU(tag, in + at), tag, out + at);
      }
      hn::StoreU(hn::LoadU(tag, in + last), tag, out + last);
    }
  }
}

template <int kCell>
HWY_INLINE void copy_line(const std::byte* in, std::byte* out, std::int64_t count, Pair step) {
  constexpr int kCells = kVectorBytes / kCell;
  if (step.first == 0 && step.second == kCell && count >= kCells) {
    std::byte repeated[kVectorBytes];
    for (int i = 0; i < kCells; ++i) std::memcpy(repeated + i * kCell, in, kCell);
    const auto vector = load_wide<std::uint8_t>(repeated);
    for (std::int64_t i = 0; i < count - kCells; i += kCells) {
      store_wide<std::uint8_t>(vector, out + i * kCell);
    }
    store_wide<std::uint8_t>(vector, out + (count - kCells) * kCell);
    return;
  }
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < count; ++i) {
    std::memcpy(out + i * step.second, in + i * step.first, kCell);
  }
}

// The cells of a block: 16 bytes from each of its rows in the source become rows of up to 32 bytes.
template <int kCell>
inline constexpr int kBlockInner = 16 / kCell;
template <int kCell>
inline constexpr int kBlockAcross = std::min(kVectorBytes, 32) / kCell;

template <int kCell>
HWY_INLINE void transpose_block(const std::byte* in, const Pair* across, std::byte* out,
                                const Pair* inner) {
  using Lane = hwy::UnsignedFromSize<std::min(kCell, 8)>;
  constexpr int kSide = kBlockInner<kCell>;
  const hn::Full128<Lane> half;
  const hn::CappedTag<Lane, 32 / sizeof(Lane)> tag;
  hn::Vec<decltype(tag)> rows[kSide];
#pragma GCC unroll 8
  for (int i = 0; i < kSide; ++i) {
    const auto low = hn::LoadU(half, reinterpret_cast<const Lane*>(in + across[i].first));
    if constexpr (kBlockAcross<kCell> == kSide) {
      rows[i] = low;
    } else {
      const auto* high = reinterpret_cast<const Lane*>(in + across[kSide + i].first);
      rows[i] = hn::Combine(tag, hn::LoadU(half, high), low);
    }
  }
#pragma GCC unroll 3
  for (int round = 1; round < kSide; round *= 2) {
    hn::Vec<decltype(tag)> mixed[kSide];
#pragma GCC unroll 4
    for (int i = 0; i < kSide / 2; ++i) {
      mixed[2 * i] = hn::InterleaveLower(tag, rows[i], rows[i + kSide / 2]);
      mixed[2 * i + 1] = hn::InterleaveUpper(tag, rows[i], rows[i + kSide / 2]);
    }
#pragma GCC unroll 8
    for (int i = 0; i < kSide; ++i) rows[i] = mixed[i];
  }
#pragma GCC unroll 8
  for (int i = 0; i < kSide; ++i) {
    hn::StoreU(rows[i], tag, reinterpret_cast<Lane*>(out + inner[i].second));
  }
}

// A square of one cache line a side is finished at a time, so strides that map many lines to one
// set of the cache do no harm. The last block of a side overlaps the one before.
template <int kCell>
void transpose(const Copy& copy, const std::byte* from, std::byte* to, Lookahead& ahead) {
  constexpr std::int64_t kLine = kCacheLineBytes / kCell;
  const Pair* const across = copy.across.data();
  const Pair* const inner = copy.inner.data();
  const std::int64_t height = std::ssize(copy.across);
  const std::int64_t width = std::ssize(copy.inner);
  for (const Pair outer : copy.outer) {
    for (std::int64_t top = 0; top < height; top += kLine) {
      for (std::int64_t left = 0; left < width; left += kLine) {
        ahead.advance(kLine + 1);
        const std::int64_t right = std::min(width, left + kLine);
        for (std::int64_t y = top; y < std::min(height, top + kLine); y += kBlockAcross<kCell>) {
          const std::int64_t row = std::min(y, height - kBlockAcross<kCell>);
          Pair rows[kBlockAcross<kCell>];  // A local copy is not reloaded after each store.
#pragma GCC unroll 16
          for (int i = 0; i < kBlockAcross<kCell>; ++i) rows[i].first = across[row + i].first;
          for (std::int64_t x = left; x < right; x += kBlockInner<kCell>) {
            const std::int64_t column = std::min(x, width - kBlockInner<kCell>);
            transpose_block<kCell>(from + outer.first + column * kCell, rows,
                                   to + outer.second + row * kCell, inner + column);
          }
        }
      }
    }
  }
}

template <int kCell>
void copy_cells(const Copy& copy, const std::byte* from, std::byte* to, Lookahead& ahead) {
  if (copy.kind == Copy::Kind::kTransposed) return transpose<kCell>(copy, from, to, ahead);
  for (const Pair outer : copy.outer) {
    const std::byte* const in = from + outer.first;
    std::byte* const out = to + outer.second;
    if (copy.kind == Copy::Kind::kCells) {
      ahead.advance(copy.inner.size() * kCell / kCacheLineBytes + 1);
#pragma GCC unroll 4
      for (const Pair inner : copy.inner) std::memcpy(out + inner.second, in + inner.first, kCell);
    } else {
      for (const Pair inner : copy.inner) {
        ahead.advance(copy.length * kCell / kCacheLineBytes + 1);
        copy_line<kCell>(in + inner.first, out + inner.second, copy.length, copy.step);
      }
    }
  }
}

inline void copy_tile(const Copy& copy, const std::byte* from, std::byte* to, Lookahead& ahead) {
  if (copy.kind == Copy::Kind::kWhole) {
    std::memmove(to, from, copy.length);
  } else if (copy.kind == Copy::Kind::kRuns) {
    const auto loop =
        copy.length >= 64 ? &copy_runs<64> : (copy.length >= 32 ? &copy_runs<32> : &copy_runs<16>);
    loop(copy, from, to, ahead);
  } else if (copy.cell_bytes <= 4) {
    (copy.cell_bytes == 2 ? copy_cells<2> : copy_cells<4>)(copy, from, to, ahead);
  } else {
    (copy.cell_bytes == 8 ? copy_cells<8> : copy_cells<16>)(copy, from, to, ahead);
  }
}

}  // namespace qstride::kernels::tensor::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
