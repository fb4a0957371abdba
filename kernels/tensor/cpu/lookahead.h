// Asks for the memory of a coming tile a few cache lines at a time, while other work goes on. The
// processor's own prefetchers follow neither short runs nor many of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/tensor/cpu/tiling.h"

namespace qstride::kernels::tensor::cpu {

inline constexpr int kCacheLineBytes = 64;

// The runs that an operand has in a tile, in the order of its memory.
struct Footprint {
  Footprint() = default;
  Footprint(Axes tile, Operand operand, Type type);

  std::vector<Pair> runs;
  std::int64_t run_bytes = 0;
};

class Lookahead {
 public:
  Lookahead() = default;
  Lookahead(const Footprint& footprint, const std::byte* start)
      : run_(footprint.runs.data()),
        end_(run_ + footprint.runs.size()),
        start_(reinterpret_cast<std::uintptr_t>(start)),
        run_bytes_(footprint.run_bytes) {}

  std::int64_t lines() const { return (end_ - run_) * (ceil_div(run_bytes_, kCacheLineBytes) + 1); }

  void advance(std::int64_t lines) {
    for (; lines > 0; --lines) {
      if (line_ >= run_end_) {
        if (run_ == end_) return;
        line_ = start_ + run_++->first;
        run_end_ = line_ + run_bytes_;
        line_ -= line_ % kCacheLineBytes;
      }
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the line may start before the operand.
      __builtin_prefetch(reinterpret_cast<const void*>(line_), 0, 2);
      line_ += kCacheLineBytes;
    }
  }

 private:
  const Pair* run_ = nullptr;
  const Pair* end_ = nullptr;
  std::uintptr_t start_ = 0;
  std::uintptr_t line_ = 0;
  std::uintptr_t run_end_ = 0;
  std::int64_t run_bytes_ = 0;
};

}  // namespace qstride::kernels::tensor::cpu
