#include "simulator/channel/array.h"

#include <numeric>

#include "gates/errors.h"
#include "kernels/cpu/buffer.h"
#include "kernels/cpu/host.h"
#include "kernels/cpu/team.h"
#include "kernels/errors.h"

namespace qstride::channel {

std::int64_t volume(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

Shape joined(Shape front, const Shape& back) {
  for (const std::int64_t extent : back) front.push_back(extent);
  return front;
}

Shape without_last(Shape shape, std::size_t axes) {
  shape.resize(shape.size() - axes);
  return shape;
}

std::string shape_text(const Shape& shape) {
  std::string text = "(";
  for (const std::int64_t extent : shape) {
    text.append(text.size() > 1 ? ", " : "").append(std::to_string(extent));
  }
  return text + ')';
}

std::string element_place(const Shape& shape, std::int64_t index) {
  if (shape.empty()) return "";
  Shape place(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
    place[axis] = index % shape[axis];
  }
  return "element " + shape_text(place) + ": ";
}

Shape common_shape(const Shape& a, const Shape& b) {
  if (a.empty() || b.empty() || a == b) return a.empty() ? b : a;
  throw InputError("the batches have the shapes " + shape_text(a) + " and " + shape_text(b) +
                   "; they must be equal, or one must be no batch");
}

std::shared_ptr<void> allocate(const Shape& shape, std::size_t element_bytes) {
  constexpr double kTooLittleToAsk = 64 << 20;
  auto bytes = static_cast<double>(element_bytes);
  for (const std::int64_t extent : shape) bytes *= static_cast<double>(extent);
  if (bytes >= kTooLittleToAsk) {
    if (const auto free = static_cast<double>(kernels::cpu::free_memory()); bytes > free) {
      throw ResourceError("an array of the shape " + shape_text(shape) + " needs " +
                          format_bytes(bytes) + ", but the CPU has " + format_bytes(free) +
                          " free; work on parts of the batch");
    }
  }
  const auto buffer = std::make_shared<kernels::cpu::Buffer>(static_cast<std::size_t>(bytes));
  return {buffer, buffer->as<void>()};
}

void split(std::int64_t count, std::int64_t cost,
           const std::function<void(std::int64_t, std::int64_t)>& work) {
  if (count == 0) return;
  kernels::cpu::Team(0).split(count, std::max<std::int64_t>(cost, 1),
                              [&](std::int64_t first, std::int64_t last) { work(first, last); });
}

}  // namespace qstride::channel
