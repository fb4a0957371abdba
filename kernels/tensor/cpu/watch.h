// Lets the caller's poll stop all the threads of a job.
#pragma once

#include <atomic>
#include <exception>
#include <thread>

#include "kernels/tensor/jobs.h"

namespace qstride::kernels::tensor::cpu {

class Watch {
 public:
  explicit Watch(const Execution& execution) : execution_(execution) {}

  // Polls if this is the caller's thread. Once a poll has thrown, it throws the same on every one.
  void check() {
    if (stopped_) std::rethrow_exception(reason_);
    if (!execution_.poll || std::this_thread::get_id() != caller_) return;
    try {
      execution_.poll();
    } catch (...) {
      reason_ = std::current_exception();
      stopped_ = true;
      throw;
    }
  }

 private:
  const Execution& execution_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::exception_ptr reason_;
  std::atomic<bool> stopped_ = false;
};

// One thread's count of its tiles, of which the smallest take less time than a poll.
class Pace {
 public:
  explicit Pace(Watch& watch) : watch_(&watch) {}

  void tick() {
    if (++ticks_ % 64 == 0) watch_->check();
  }

 private:
  Watch* watch_;
  unsigned ticks_ = 0;
};

}  // namespace qstride::kernels::tensor::cpu
