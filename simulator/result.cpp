#include "simulator/result.h"

#include <algorithm>

#include "gates/errors.h"

namespace qstride {
namespace {

bool bit_of(std::uint64_t outcome, int source) {
  return source >= 0 && (outcome >> source & 1) != 0;
}

}  // namespace

void Samples::unpack(std::span<std::uint8_t> out) const {
  if (out.size() != shots() * width()) {
    throw InputError("the samples have " + std::to_string(shots() * width()) + " bits, not " +
                     std::to_string(out.size()));
  }
  auto next = out.begin();
  for (const std::uint64_t outcome : std::span(outcomes_.get(), shots_)) {
    for (const int source : sources_) *next++ = bit_of(outcome, source) ? 1 : 0;
  }
}

std::vector<std::pair<std::string, std::uint64_t>> Samples::counts() const {
  std::vector<std::uint64_t> sorted(outcomes_.get(), outcomes_.get() + shots_);
  std::ranges::sort(sorted);
  std::vector<std::pair<std::string, std::uint64_t>> counts;
  for (std::size_t shot = 0; shot < sorted.size(); ++shot) {
    if (shot == 0 || sorted[shot] != sorted[shot - 1]) {
      std::string bits(width(), '0');
      std::ranges::transform(sources_, bits.rbegin(),
                             [&](int source) { return bit_of(sorted[shot], source) ? '1' : '0'; });
      counts.emplace_back(std::move(bits), 0);
    }
    ++counts.back().second;
  }
  if (!std::ranges::is_sorted(counts)) std::ranges::sort(counts);
  return counts;
}

}  // namespace qstride
