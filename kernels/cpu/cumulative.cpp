#include "kernels/cpu/cumulative.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "kernels/random.h"

namespace qstride::kernels::cpu {

Cumulative::Cumulative(std::vector<double> sums, Index draws, Team& team)
    : sums_(std::move(sums)), highest_(std::nextafter(sums_.back(), 0.0)) {
  // A power of two, so that the gap of a share is found without rounding.
  constexpr Index kDrawsInGap = 16;
  const Index gaps = std::bit_floor(std::min(draws / kDrawsInGap, sums_.size()));
  if (gaps < kBatch) return;
  guide_.resize(gaps + 1);
  team.split(guide_.size(), kDrawsInGap, [&](Index first, Index last) {
    for (Batch batch; first < last; first += kBatch) {
      batch.count = std::min(kBatch, last - first);
      for (Index i = 0; i < batch.count; ++i) {
        batch.targets[i] = target_of(static_cast<double>(first + i) / static_cast<double>(gaps));
      }
      batch.items = {};
      advance(batch, sums_.size() - 2);
      std::copy_n(batch.items.begin(), batch.count, &guide_[first]);
    }
  });
}

void Cumulative::draw(std::uint64_t seed, Index first, Index last, Batch& batch) const {
  batch.count = first < last ? std::min(kBatch, last - first) : 0;
  Index reach = guide_.empty() ? sums_.size() - 2 : 0;
  for (Index i = 0; i < batch.count; ++i) {
    const double share = uniform(seed, first + i);
    batch.targets[i] = target_of(share);
    batch.items[i] = 0;
    if (guide_.empty()) continue;
    const auto gap =
        static_cast<std::ptrdiff_t>(share * static_cast<double>(std::ssize(guide_) - 1));
    batch.items[i] = guide_[gap];
    reach |= guide_[gap + 1] - guide_[gap];
  }
  advance(batch, reach);
}

double Cumulative::target_of(double share) const {
  return std::min(share * sums_.back(), highest_);
}

void Cumulative::advance(Batch& batch, Index reach) const {
  const Index count = batch.count;
  const Index last = sums_.size() - 2;
  for (Index step = std::bit_floor(reach); step > 0 && count > 0; step /= 2) {
    for (Index i = 0; i < count; ++i) {
      const Index item = batch.items[i];
      const Index further = std::min(item + step, last);
      batch.items[i] =
          item + (further - item) * static_cast<Index>(sums_[further] <= batch.targets[i]);
    }
  }
}

}  // namespace qstride::kernels::cpu
