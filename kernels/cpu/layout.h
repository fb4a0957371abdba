// Where the cells of a tile lie in a thread's buffer.
//
// The buffer is a row of packs. A pack is two SIMD vectors: the real parts of 2^lane_bits cells,
// then their imaginary parts. The high bits of a cell choose its pack and the low bits its lane,
// each through a linear map:
//   - packs are scattered over the sets of the L1 cache, so that those of a block, which may be
//     any powers of two apart, do not evict each other;
//   - lanes are XORed with parities of the pack bits (the twist), so that cells which differ by
//     the directions of the coming steps share a lane and those steps need no shuffle.
#pragma once

#include <bit>
#include <cstddef>
#include <span>

#include "kernels/pass.h"
#include "kernels/subspace.h"

namespace qstride::kernels::cpu {

inline constexpr int kMaxLaneBits = 4;
inline constexpr int kMaxLanes = 1 << kMaxLaneBits;

class Layout {
 public:
  Layout(int tile_bits, int lane_bits, std::size_t real_bytes)
      : tile_bits_(tile_bits),
        lane_bits_(lane_bits),
        page_bits_(kPageBits - std::countr_zero(real_bytes)),
        set_mask_(low_bits(page_bits_) & ~low_bits(page_bits_ - kSetBits) &
                  ~low_bits(lane_bits + 1)) {}

  int tile_bits() const { return tile_bits_; }
  int lane_bits() const { return lane_bits_; }
  bool is_twisted() const { return !twist_.empty(); }
  Index pack_part(Index cell) const { return cell & ~low_bits(lane_bits_); }
  Index lane(Index cell) const { return (cell & low_bits(lane_bits_)) ^ flips(twist_, cell); }

  // The cell in lane 0 of the same pack.
  Index first_in_pack(Index cell) const { return cell ^ lane(cell); }

  // The parity whose value at a cell is that of `parity` at first_in_pack(cell).
  Parity at_first_in_pack(Parity parity) const {
    const Index lanes = parity & low_bits(lane_bits_);
    return parity ^ lanes ^ (twist_.empty() ? 0 : combine(twist_, lanes));
  }

  // The number of reals before the cell's real part. It is linear in the cell.
  Index offset(Index cell) const {
    const Index plain = pack_part(cell) << 1;
    // With the parity this is a code of distance 4: few pack bits cannot cancel in the set number.
    const Index page = plain >> page_bits_;
    const Index hash = page ^ (page >> kSetBits) ^ (flips(page, page) ? ~Index{0} : 0);
    return plain ^ ((hash << (page_bits_ - kSetBits)) & set_mask_) ^ lane(cell);
  }

  // Twists the lanes so that the directions of `aligned` keep them. Its rows have pack parts.
  void align(const Subspace& aligned) {
    twist_.clear();
    for (int j = 0; j < lane_bits_; ++j) twist_.push_back(0);
    for (const Index row : aligned.reduced_rows()) {
      for (int j = 0; j < lane_bits_; ++j)
        twist_[j] |= (row & bit(j)) != 0 ? std::bit_floor(row) : 0;
    }
  }

 private:
  // An L1 cache has 64 sets, which repeat every 4 KiB.
  static constexpr int kSetBits = 6;
  static constexpr int kPageBits = 12;

  int tile_bits_;
  int lane_bits_;
  int page_bits_;   // In reals.
  Index set_mask_;  // The bits of an offset that choose the set and move whole packs.
  ShortList<Parity, kMaxLaneBits> twist_;
};

}  // namespace qstride::kernels::cpu
