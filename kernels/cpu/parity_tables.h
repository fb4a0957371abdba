// value_at(parities, address) for many addresses, by a table for each four bits of them.
#pragma once

#include <array>
#include <span>

#include "kernels/bits.h"

namespace qstride::kernels::cpu {

class ParityTables {
 public:
  ParityTables(std::span<const Parity> parities, int address_bits)
      : origin_(value_at(parities, 0)), count_((address_bits + 3) / 4) {
    for (int b = 0; b < 4 * count_; ++b) {
      auto& table = tables_[b / 4];
      table[0] = 0;
      extend_sums(table, b % 4, flips(parities, bit(b)));
    }
  }

  Index operator()(Index address) const {
    Index value = origin_;
    for (int i = 0; i < count_; ++i, address >>= 4) value ^= tables_[i][address % 16];
    return value;
  }

 private:
  Index origin_;
  int count_;
  std::array<std::array<Index, 16>, 16> tables_;
};

}  // namespace qstride::kernels::cpu
