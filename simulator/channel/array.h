// Dense, row-major arrays in host memory, in which batches of channels and their figures travel.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace qstride::channel {

// That of one number, or of one channel, is empty.
using Shape = std::vector<std::int64_t>;

std::int64_t volume(const Shape& shape);
Shape joined(Shape front, const Shape& back);
Shape without_last(Shape shape, std::size_t axes);
std::string shape_text(const Shape& shape);

// How a message about one of a batch starts: "element (3, 1): ". Empty for an empty shape.
std::string element_place(const Shape& shape, std::int64_t index);

// Of a result of both. Throws InputError unless they are equal or one is empty.
Shape common_shape(const Shape& a, const Shape& b);

// Uninitialised. Throws ResourceError if it is not free.
std::shared_ptr<void> allocate(const Shape& shape, std::size_t element_bytes);

// Shares ranges [first, last) of a batch among threads. `cost` is that of an item, in numbers read.
void split(std::int64_t count, std::int64_t cost,
           const std::function<void(std::int64_t, std::int64_t)>& work);

// Numbers that the caller owns.
template <class T>
struct ArrayView {
  const T* data = nullptr;
  Shape shape{};
};

template <class T>
class Array {
 public:
  // The numbers are not initialised.
  explicit Array(Shape shape = {0})
      : shape_(std::move(shape)), size_(volume(shape_)), memory_(allocate(shape_, sizeof(T))) {}
  explicit Array(const ArrayView<T>& from) : Array(from.shape) {
    std::copy_n(from.data, size_, data());
  }
  Array(const Array& other) : Array(other.view()) {}
  Array(Array&&) noexcept = default;
  Array& operator=(const Array& other) { return *this = Array(other); }
  Array& operator=(Array&&) noexcept = default;
  ~Array() = default;

  const Shape& shape() const { return shape_; }
  std::int64_t size() const { return size_; }
  ArrayView<T> view() const { return {data(), shape_}; }

  T* data() { return static_cast<T*>(memory_.get()); }
  const T* data() const { return static_cast<const T*>(memory_.get()); }
  T& operator[](std::int64_t index) { return data()[index]; }
  const T& operator[](std::int64_t index) const { return data()[index]; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }

 private:
  Shape shape_;
  std::int64_t size_;
  std::shared_ptr<void> memory_;
};

// Element i is value(i).
template <class Value>
auto tabulate(Shape shape, const Value& value) {
  Array<decltype(value(std::int64_t{0}))> array(std::move(shape));
  for (std::int64_t i = 0; i < array.size(); ++i) array[i] = value(i);
  return array;
}

}  // namespace qstride::channel
