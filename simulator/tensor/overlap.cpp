#include "simulator/tensor/overlap.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "simulator/tensor/layout.h"

namespace qstride::tensor {
namespace {

// The multiples of `step` from 0 to `most` times it.
struct Progression {
  std::int64_t step = 0;
  std::int64_t most = 0;
  std::int64_t tail_sum = 0;  // The largest sum of this one and the later ones.
  std::int64_t tail_gcd = 0;  // Which divides every such sum.
};

// The sums of one member of each of some progressions.
class SumSearch {
 public:
  explicit SumSearch(std::vector<Progression> all) {
    std::ranges::sort(all, std::greater(), &Progression::step);
    for (const Progression& next : all) {
      if (next.step == 0 || next.most == 0) continue;
      // Where one reaches the step of a multiple, the two leave no gap, and are one.
      Progression merged = next;
      while (!terms_.empty() && terms_.back().step % merged.step == 0 &&
             terms_.back().step / merged.step <= merged.most + 1) {
        merged.most += terms_.back().most * (terms_.back().step / merged.step);
        terms_.pop_back();
      }
      terms_.push_back(merged);
    }
    terms_.emplace_back();
    for (std::size_t i = terms_.size() - 1; i-- > 0;) {
      terms_[i].tail_sum = terms_[i + 1].tail_sum + terms_[i].step * terms_[i].most;
      terms_[i].tail_gcd = std::gcd(terms_[i + 1].tail_gcd, terms_[i].step);
    }
  }

  // Whether a sum lies from `low` to `high`.
  bool hits(std::int64_t low, std::int64_t high, std::size_t first = 0) {
    const Progression& term = terms_[first];
    if (high < 0 || low > term.tail_sum) return false;
    if (low <= 0 || --tries_ < 0) return true;
    if (high / term.tail_gcd * term.tail_gcd < low) return false;
    const std::int64_t missing = std::max<std::int64_t>(low - terms_[first + 1].tail_sum, 0);
    const std::int64_t last = std::min(term.most, high / term.step);
    for (std::int64_t count = (missing + term.step - 1) / term.step; count <= last; ++count) {
      if (hits(low - count * term.step, high - count * term.step, first + 1)) return true;
    }
    return false;
  }

 private:
  std::vector<Progression> terms_;  // By falling step, and ended by an empty one.
  int tries_ = 1 << 20;
};

}  // namespace

// Counting up from a's first element and down from b's last, the two must meet.
bool share_memory(const void* a_data, const Layout& a, const void* b_data, const Layout& b) {
  const Reach a_reach = reach_of(a);
  const Reach b_reach = reach_of(b);
  if (a_reach.empty() || b_reach.empty()) return false;
  std::vector<Progression> terms;
  for (const Layout* layout : {&a, &b}) {
    for (std::size_t axis = 0; axis < layout->extents.size(); ++axis) {
      if (layout->extents[axis] == 1) continue;
      const std::int64_t step = std::abs(layout->strides[axis]) * element_bytes(layout->type);
      terms.push_back({step, layout->extents[axis] - 1});
    }
  }
  const std::int64_t distance = (reinterpret_cast<std::intptr_t>(b_data) + b_reach.end) -
                                (reinterpret_cast<std::intptr_t>(a_data) + a_reach.begin);
  const std::int64_t both = element_bytes(a.type) + element_bytes(b.type);
  return SumSearch(std::move(terms)).hits(distance - both + 1, distance - 1);
}

// Of the axes on which two such elements differ, one has the longest stride. Steps forward along it
// must be undone by steps either way along the shorter ones.
std::optional<int> self_overlapping_axis(const Layout& layout) {
  if (reach_of(layout).empty()) return std::nullopt;
  std::vector<std::pair<std::int64_t, int>> axes;
  for (int axis = 0; axis < std::ssize(layout.extents); ++axis) {
    if (layout.extents[axis] > 1) axes.emplace_back(std::abs(layout.strides[axis]), axis);
  }
  std::ranges::sort(axes);
  std::vector<Progression> shorter;
  std::int64_t span = 0;
  for (const auto& [step, axis] : axes) {
    const std::int64_t last = layout.extents[axis] - 1;
    if (step <= span) {
      std::vector<Progression> terms = shorter;
      terms.push_back({step, last - 1});
      if (SumSearch(std::move(terms)).hits(span - step, span - step)) return axis;
    }
    shorter.push_back({step, 2 * last});
    span += step * last;
  }
  return std::nullopt;
}

}  // namespace qstride::tensor
