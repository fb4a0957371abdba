#include "kernels/cuda/patches.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <unordered_map>

namespace qstride::kernels::cuda {

EncodedPatches::EncodedPatches(const EncodedPass& pass, const Coefficients& coefficients,
                               std::size_t rows)
    : pass_(pass), coefficients_(coefficients), firsts_(rows + 1) {
  spread_.row_bytes = pass.numbers().row_bytes();
  spread_.structure_bytes = pass.blob_bytes() - spread_.row_bytes;
  spread_.patches = pass.blob_bytes();
  std::unordered_map<std::size_t, std::uint32_t> placed;
  for (const Patch& patch : coefficients.patches) {
    const NumberPlan::Item& item = pass.numbers().item_at(patch.offset);
    const auto [place, is_new] = placed.try_emplace(patch.from, spread_.patches);
    if (is_new) {
      originals_.push_back(codes_.size());
      spread_.patches += item.bytes;
    }
    codes_.push_back({item.to, item.bytes, place->second});
    ++firsts_[patch.row + 1];
  }
  std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
  spread_.firsts = spread_.patches + codes_.size() * sizeof(PatchCode);
}

std::variant<TileCode, DirectCode> EncodedPatches::code(std::size_t rows) const {
  std::variant<TileCode, DirectCode> result = pass_.code();
  std::visit([&](auto& code) { code.row_bytes = spread_.row_bytes; }, result);
  if (auto* tiles = std::get_if<TileCode>(&result)) tiles->tiles = rows << tiles->number_bits;
  return result;
}

void EncodedPatches::write_blob(std::byte* blob) const {
  pass_.write_blob(coefficients_, blob);
  const NumberPlan& numbers = pass_.numbers();
  for (const std::size_t i : originals_) {
    const Patch& patch = coefficients_.patches[i];
    numbers.write(numbers.item_at(patch.offset), &coefficients_.patch_values[patch.from],
                  blob + codes_[i].from);
  }
  std::ranges::copy(std::as_bytes(std::span(codes_)), blob + spread_.patches);
  std::ranges::copy(std::as_bytes(std::span(firsts_)), blob + spread_.firsts);
}

}  // namespace qstride::kernels::cuda
