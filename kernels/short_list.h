// A list with a fixed capacity and no allocation, for the few masks of a step or a subspace.
#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cstddef>
#include <span>

namespace qstride::kernels {

template <class T, int kCapacity>
class ShortList {
 public:
  // Items past size() are never read, so neither construction nor a copy touches them.
  ShortList() {}  // NOLINT(modernize-use-equals-default)
  ShortList(const ShortList& other) { append(other); }
  ShortList& operator=(const ShortList& other) {
    if (this != &other) {
      clear();
      append(other);
    }
    return *this;
  }
  ~ShortList() = default;

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return items_.data(); }
  T* end() { return items_.data() + size_; }
  const T* begin() const { return items_.data(); }
  const T* end() const { return items_.data() + size_; }
  T& operator[](int position) { return items_[position]; }
  const T& operator[](int position) const { return items_[position]; }

  void clear() { size_ = 0; }
  void truncate(int size) { size_ = size; }
  void push_back(const T& item) {
    assert(size_ < kCapacity);
    items_[size_++] = item;
  }
  void append(std::span<const T> items) {
    for (const T& item : items) push_back(item);
  }
  // Removes an item and returns it; the others keep their order.
  T take(int position) {
    const T item = items_[position];
    std::copy(begin() + position + 1, end(), begin() + position);
    --size_;
    return item;
  }

 private:
  std::array<T, kCapacity> items_;
  int size_ = 0;
};

}  // namespace qstride::kernels
