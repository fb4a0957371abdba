#include "simulator/tensor/layout.h"

#include <algorithm>
#include <cmath>

#include "gates/errors.h"
#include "kernels/errors.h"

namespace qstride::tensor {

Layout checked_layout(Layout layout, const std::string& name) {
  const std::size_t rank = layout.extents.size();
  if (rank > kMaxModes) {
    throw InputError(name + " has " + std::to_string(rank) + " modes, but the limit is " +
                     std::to_string(kMaxModes) + "; merge modes that stay together");
  }
  if (!layout.strides.empty() && layout.strides.size() != rank) {
    throw InputError(name + " has " + std::to_string(rank) + " extents but " +
                     std::to_string(layout.strides.size()) + " strides");
  }
  if (layout.device < kHost) {
    throw InputError(name + " is on device " + std::to_string(layout.device) +
                     ", which is neither kHost nor the number of a GPU");
  }
  double count = 1;
  double span = 1;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (layout.extents[axis] < 0) {
      throw InputError("axis " + std::to_string(axis) + " of " + name + " has the extent " +
                       std::to_string(layout.extents[axis]) + ", but it must be at least 0");
    }
    const auto extent = static_cast<double>(layout.extents[axis]);
    count *= std::max(extent, 1.0);
    if (!layout.strides.empty()) span += std::abs((extent - 1) * layout.strides[axis]);
  }
  if (const double bytes = std::max(count, span) * element_bytes(layout.type);
      bytes > kMaxTensorBytes) {
    throw InputError(name + " would take " + format_bytes(bytes) + ", but the limit is " +
                     format_bytes(kMaxTensorBytes));
  }
  if (layout.strides.empty()) {
    layout.strides.assign(rank, 1);
    for (std::size_t axis = rank; axis > 1; --axis) {
      layout.strides[axis - 2] =
          layout.strides[axis - 1] * std::max<std::int64_t>(layout.extents[axis - 1], 1);
    }
  }
  return layout;
}

Reach reach_of(const Layout& layout) {
  const auto bytes = static_cast<std::int64_t>(element_bytes(layout.type));
  Reach reach{0, bytes};
  for (std::size_t axis = 0; axis < layout.extents.size(); ++axis) {
    if (layout.extents[axis] == 0) return {};
    const std::int64_t last = (layout.extents[axis] - 1) * layout.strides[axis] * bytes;
    (last < 0 ? reach.begin : reach.end) += last;
  }
  return reach;
}

void check_address(const std::string& name, const Layout& layout, const void* data) {
  const std::size_t bytes = element_bytes(layout.type);
  const bool aligned = (reinterpret_cast<std::uintptr_t>(data) & (bytes - 1)) == 0;
  if ((data != nullptr && aligned) || std::ranges::count(layout.extents, 0) != 0) return;
  if (data == nullptr) throw InputError(name + " has elements, but a null address");
  throw InputError("the address of " + name + " is not a multiple of " + std::to_string(bytes) +
                   ", the size of a " + to_string(layout.type) + "; pass an aligned copy");
}

void check_execution(const Execution& execution) {
  if (execution.threads < 0) {
    throw InputError("threads is " + std::to_string(execution.threads) +
                     ", but must be at least 0");
  }
}

std::string to_string(Type type) { return std::string(kTypeNames[static_cast<int>(type)]); }

std::string place_name(int device) {
  return device == kHost ? "the CPU" : "GPU " + std::to_string(device);
}

}  // namespace qstride::tensor
