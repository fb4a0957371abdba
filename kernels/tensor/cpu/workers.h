// Runs a job's tasks on threads, each of which has memory of its own to work in.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/cpu/buffer.h"
#include "kernels/cpu/team.h"
#include "kernels/tensor/cpu/tiling.h"
#include "kernels/tensor/cpu/watch.h"

namespace qstride::kernels::tensor::cpu {

// Hands out pieces of the calling thread's memory, which it keeps between jobs. A job that a poll
// starts within another gets other memory.
class Scratch {
 public:
  // What a piece takes. Pieces of one size do not fall on the same sets of a cache.
  static constexpr std::int64_t room(std::int64_t bytes) { return round_up(bytes, 128) + 192; }

  explicit Scratch(std::int64_t total_room);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::byte* take(std::int64_t bytes) {
    std::byte* const piece = next_;
    next_ += room(bytes);
    return piece;
  }

 private:
  kernels::cpu::Buffer memory_;
  std::byte* next_;
};

// How many threads are worth waking for so many tasks. The work is counted in elements moved.
int workers_for(const Execution& execution, std::int64_t tasks, double work);

// Calls run(first, last, pace) on ranges that cover 0 to `tasks`.
template <class Run>
void share(const Execution& execution, std::int64_t tasks, int workers, const Run& run) {
  Watch watch(execution);
  if (workers == 1) return run(0, tasks, Pace(watch));
  const std::int64_t size = ceil_div(tasks, 16 * workers);
  kernels::cpu::Team::run(workers, ceil_div(tasks, size), [&](Index range, int) {
    const auto first = static_cast<std::int64_t>(range) * size;
    run(first, std::min(tasks, first + size), Pace(watch));
  });
}

}  // namespace qstride::kernels::tensor::cpu
