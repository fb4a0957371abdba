// Uninitialised memory, aligned for any SIMD vector.
#pragma once

#include <cstddef>
#include <memory>

namespace qstride::kernels::cpu {

inline constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;

// A large buffer asks for huge pages, and takes no memory until a thread first writes to it,
// unless it gets the mapping of an earlier one. Its bytes may be anything.
class Buffer {
 public:
  Buffer() = default;

  // Throws ResourceError if the system refuses.
  explicit Buffer(std::size_t bytes);

  std::size_t size() const { return size_; }

  template <class T>
  T* as() const {
    return static_cast<T*>(start_);
  }

 private:
  struct Release {
    std::size_t mapped_bytes;  // Zero for memory from the heap.
    void operator()(void* memory) const;
  };

  std::unique_ptr<void, Release> memory_{nullptr, Release{0}};
  void* start_ = nullptr;
  std::size_t size_ = 0;
};

// At least so many bytes of the calling thread's own, which it keeps until it ends.
const Buffer& room_of_thread(std::size_t bytes);

}  // namespace qstride::kernels::cpu
