// Rewrites a pass's coefficients in the precision and the order in which a kernel reads them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/cuda/forms.h"
#include "kernels/pass.h"
#include "kernels/precision.h"

namespace qstride::kernels::cuda {

// Where each Choice of a pass goes in a row of numbers. It depends on the structure alone.
class NumberPlan {
 public:
  struct Item {
    ArrayCode code;
    std::size_t from;
    std::uint32_t to;
    std::uint32_t bytes;
    std::size_t arrays;
    const Complex* lent;  // As in the Choice.
  };

  explicit NumberPlan(Precision precision) : precision_(precision) {}

  // Returns the offset in bytes. The kernel's place p is the step's combine(places, p).
  std::uint32_t add(const Choice& choice, Form form, std::span<const Index> places);

  std::uint32_t row_bytes() const { return row_bytes_; }
  const std::vector<Item>& items() const { return items_; }

  // Fills row_bytes() bytes, aligned to 16, from one row of coefficients.
  void write(const Complex* row, std::byte* out) const;

  // That of the Choice with this offset.
  const Item& item_at(std::size_t offset) const;

  // Fills the bytes of one item from its own numbers.
  void write(const Item& item, const Complex* from, std::byte* out) const;

 private:
  Precision precision_;
  std::vector<Item> items_;
  std::uint32_t row_bytes_ = 0;
};

}  // namespace qstride::kernels::cuda
