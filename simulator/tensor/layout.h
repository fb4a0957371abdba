// Checks of one tensor's layout and address, and the words that errors use for them.
#pragma once

#include <string>

#include "simulator/tensor/view.h"

namespace qstride::tensor {

// No tensor may have or span more, so that sums of offsets cannot overflow.
inline constexpr std::int64_t kMaxTensorBytes = std::int64_t{1} << 60;

// The layout with its strides filled in. Throws InputError, with the tensor's `name`, if it has too
// many modes, a negative extent, a wrong count of strides or a size past the limit.
Layout checked_layout(Layout layout, const std::string& name);

// The bytes that a checked layout reaches, from its element (0, 0, ...). None if it is empty.
struct Reach {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  bool empty() const { return begin == end; }
};

Reach reach_of(const Layout& layout);

// Throws InputError if the tensor has elements, and its address is null or not aligned.
void check_address(const std::string& name, const Layout& layout, const void* data);

void check_execution(const Execution& execution);

std::string to_string(Type type);
std::string place_name(int device);  // "the CPU" or "GPU 1".

}  // namespace qstride::tensor
