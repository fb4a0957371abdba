#include "simulator/result.h"

#include <algorithm>

#include "gates/errors.h"

namespace qstride {

void Samples::unpack(std::span<std::uint8_t> out) const {
  if (out.size() != shots() * width()) {
    throw InputError("the samples have " + std::to_string(shots() * width()) + " bits, not " +
                     std::to_string(out.size()));
  }
  auto next = out.begin();
  for (std::size_t shot = 0; shot < shots_; ++shot) {
    for (std::size_t clbit = 0; clbit < width(); ++clbit) *next++ = bit(shot, clbit) ? 1 : 0;
  }
}

void Samples::pack(std::size_t first, std::span<std::uint64_t> out) const {
  std::ranges::fill(out, 0);
  const std::size_t words = (width() + 63) / 64;
  // Neighbours that come from neighbours move together, up to the end of either word.
  for (std::size_t clbit = 0, end = 1; clbit < width(); clbit = end++) {
    const int source = sources_[clbit];
    if (source < 0) continue;
    while (end < width() && end % 64 != 0 && sources_[end] == sources_[end - 1] + 1 &&
           sources_[end] % 64 != 0) {
      ++end;
    }
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - (end - clbit));
    const std::uint64_t* from = data_.get() + first * words_ + source / 64;
    for (std::size_t i = clbit / 64, at = 0; i < out.size(); i += words, at += words_) {
      out[i] |= (from[at] >> source % 64 & mask) << clbit % 64;
    }
  }
}

std::vector<std::pair<std::string, std::uint64_t>> Samples::counts() const {
  std::vector<std::pair<std::string, std::uint64_t>> counts;
  const std::uint64_t* previous = nullptr;
  const auto count = [&](const std::uint64_t* shot) {
    if (previous == nullptr || !std::equal(shot, shot + words_, previous)) {
      std::string bits(width(), '0');
      std::ranges::transform(sources_, bits.rbegin(),
                             [&](int source) { return bit_of(shot, source) ? '1' : '0'; });
      counts.emplace_back(std::move(bits), 0);
    }
    ++counts.back().second;
    previous = shot;
  };
  if (words_ == 1) {
    std::vector<std::uint64_t> sorted(data_.get(), data_.get() + shots_);
    std::ranges::sort(sorted);
    for (const std::uint64_t& shot : sorted) count(&shot);
  } else {
    std::vector<const std::uint64_t*> sorted(shots_);
    for (std::size_t shot = 0; shot < shots_; ++shot) sorted[shot] = data_.get() + shot * words_;
    std::ranges::sort(sorted, [&](const std::uint64_t* a, const std::uint64_t* b) {
      return std::lexicographical_compare(a, a + words_, b, b + words_);
    });
    for (const std::uint64_t* shot : sorted) count(shot);
  }
  if (!std::ranges::is_sorted(counts)) std::ranges::sort(counts);
  return counts;
}

}  // namespace qstride
