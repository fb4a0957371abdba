// A pass with patches goes to the card as one row of numbers and the arrays that replace some of
// them. A small kernel spreads these into the blob of a pass whose rows all have their own numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "kernels/cuda/encode.h"

namespace qstride::kernels::cuda {

// All offsets are in bytes.
struct PatchCode {
  std::uint32_t to = 0;  // Within a row's numbers.
  std::uint32_t bytes = 0;
  std::uint32_t from = 0;  // Within the blob.
};

// The blob is that of the pass without patches, their numbers, their PatchCodes, and for each row
// and the end the number of its first PatchCode.
struct SpreadCode {
  std::uint32_t structure_bytes = 0;
  std::uint32_t row_bytes = 0;
  std::uint32_t patches = 0;
  std::uint32_t firsts = 0;

  constexpr std::size_t spread_bytes(std::size_t rows) const {
    return structure_bytes + rows * row_bytes;
  }

  // Where the blob holds a byte of the spread blob whose numbers start with those of `first_row`.
  constexpr std::uint32_t source(const std::byte* blob, std::uint32_t first_row,
                                 std::uint32_t byte) const {
    if (byte < structure_bytes) return byte;
    const std::uint32_t row = first_row + (byte - structure_bytes) / row_bytes;
    const std::uint32_t within = (byte - structure_bytes) % row_bytes;
    const auto* codes = static_cast<const PatchCode*>(static_cast<const void*>(blob + patches));
    const auto* range = static_cast<const std::uint32_t*>(static_cast<const void*>(blob + firsts));
    for (std::uint32_t i = range[row]; i < range[row + 1]; ++i) {
      if (within - codes[i].to < codes[i].bytes) return codes[i].from + (within - codes[i].to);
    }
    return structure_bytes + within;
  }
};

// Its arguments outlive it.
class EncodedPatches {
 public:
  EncodedPatches(const EncodedPass& pass, const Coefficients& coefficients, std::size_t rows);

  const SpreadCode& spread() const { return spread_; }

  // The kernel's arguments for the spread blob of so many rows.
  std::variant<TileCode, DirectCode> code(std::size_t rows) const;

  std::size_t blob_bytes() const { return spread_.firsts + firsts_.size() * sizeof firsts_[0]; }
  void write_blob(std::byte* blob) const;

 private:
  const EncodedPass& pass_;
  const Coefficients& coefficients_;
  SpreadCode spread_;
  std::vector<PatchCode> codes_;
  std::vector<std::size_t> originals_;  // The patches that do not share an earlier one's numbers.
  std::vector<std::uint32_t> firsts_;
};

}  // namespace qstride::kernels::cuda
