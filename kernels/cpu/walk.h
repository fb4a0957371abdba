// Visits every sum of a few directions at the cost of one XOR each.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <span>

#include "kernels/pass.h"

namespace qstride::kernels::cpu {

// Item i of a walk from `origin` is origin ^ combine(directions, i).
class Walk {
 public:
  class Iterator {
   public:
    Iterator(const Walk& walk, Index origin) : walk_(&walk), size_(walk.size()), value_(origin) {}

    Iterator begin() const { return *this; }
    static std::nullptr_t end() { return nullptr; }
    bool operator==(std::nullptr_t) const { return item_ == size_; }
    Index operator*() const { return value_; }
    void operator++() { value_ ^= walk_->move_to(++item_); }

   private:
    const Walk* walk_;
    Index size_;
    Index value_;
    Index item_ = 0;
  };

  Walk() { moves_[0] = 0; }
  explicit Walk(std::span<const Index> directions) : Walk() {
    for (const Index direction : directions) add(direction);
  }

  // At most kMaxTileBits times.
  void add(Index direction) {
    moves_[bits_] = bits_ == 0 ? direction : direction ^ moves_[bits_ - 1];
    moves_[++bits_] = 0;
  }

  Index size() const { return bit(bits_); }

  // The difference of items i - 1 and i, for 0 < i <= size().
  Index move_to(Index i) const { return moves_[std::countr_zero(i)]; }

  Iterator from(Index origin) const { return {*this, origin}; }

 private:
  std::array<Index, kMaxTileBits + 1> moves_;  // Set up to and including bits_.
  int bits_ = 0;
};

}  // namespace qstride::kernels::cpu
