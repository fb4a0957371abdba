// A set of the updates in a window.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace qstride::schedule {

class NodeSet {
 public:
  static constexpr int kCapacity = 512;

  bool contains(int node) const { return (words_[node >> 6] >> (node & 63) & 1) != 0; }
  void insert(int node) { words_[node >> 6] |= std::uint64_t{1} << (node & 63); }
  void erase(int node) { words_[node >> 6] &= ~(std::uint64_t{1} << (node & 63)); }

  NodeSet& operator|=(const NodeSet& other) {
    for (int w = 0; w < kWords; ++w) words_[w] |= other.words_[w];
    return *this;
  }

  NodeSet without(const NodeSet& other) const {
    NodeSet result;
    for (int w = 0; w < kWords; ++w) result.words_[w] = words_[w] & ~other.words_[w];
    return result;
  }

  int size() const {
    int count = 0;
    for (const std::uint64_t word : words_) count += std::popcount(word);
    return count;
  }

  // The highest node below `end` that is not in the set, or -1.
  int last_missing_below(int end) const {
    std::uint64_t below = (std::uint64_t{1} << (end & 63)) - 1;
    for (int w = end >> 6; w >= 0; --w, below = ~std::uint64_t{0}) {
      if (below == 0) continue;
      if (const std::uint64_t missing = ~words_[w] & below) {
        return 64 * w + 63 - std::countl_zero(missing);
      }
    }
    return -1;
  }

 private:
  static constexpr int kWords = kCapacity / 64;

  std::array<std::uint64_t, kWords> words_{};
};

}  // namespace qstride::schedule
