#include "kernels/cuda/numbers.h"

#include <algorithm>

#include "kernels/wide_vectors.h"

namespace qstride::kernels::cuda {
namespace {

QSTRIDE_WIDE_VECTORS void write_item(const NumberPlan::Item& item, Precision precision,
                                     const Complex* from, std::byte* out) {
  const ArrayCode code = item.code;
  for (std::size_t array = 0; array < item.arrays; ++array) {
    write_array(code, precision,
                {reinterpret_cast<const double*>(from + array * code.entries()),
                 std::size_t{1} << code.column_bits()},
                out + array * code.bytes(precision));
  }
}

}  // namespace

std::uint32_t NumberPlan::add(const Choice& choice, Form form, std::span<const Index> places) {
  constexpr std::size_t kAlignment = 128;  // A cache line, so that a warp's load touches few.
  ArrayCode code{form, static_cast<std::uint32_t>(places.size())};
  if (places.size() <= kMaxFusedWidth) {
    for (Index p = 0; p < Index{1} << code.width; ++p) code.places |= combine(places, p) << 4 * p;
  }
  Item& item = items_.emplace_back(
      Item{code, choice.offset, row_bytes_, 0, bit(choice.selectors.size()), choice.lent});
  item.bytes = (item.arrays * code.bytes(precision_) + kAlignment - 1) / kAlignment * kAlignment;
  row_bytes_ += item.bytes;
  return item.to;
}

const NumberPlan::Item& NumberPlan::item_at(std::size_t offset) const {
  return *std::ranges::find(items_, offset, &Item::from);
}

void NumberPlan::write(const Item& item, const Complex* from, std::byte* out) const {
  write_item(item, precision_, from, out);
}

void NumberPlan::write(const Complex* row, std::byte* out) const {
  for (const Item& item : items_) {
    write(item, item.lent != nullptr ? item.lent : row + item.from, out + item.to);
  }
}

}  // namespace qstride::kernels::cuda
