// Shares long tasks among threads, and keeps the caller's thread polling until all are done.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <utility>

namespace qstride::branch {

class Crew {
 public:
  // `poll` is called on the caller's thread only, and may throw.
  Crew(int workers, std::function<void()> poll) : workers_(workers), poll_(std::move(poll)) {}

  // Tasks begin in their order. Worker 0 is the caller. The first exception stops all.
  void run(std::size_t tasks, const std::function<void(std::size_t task, int worker)>& task);

  // A task calls this often. It throws if the task should stop.
  void poll(int worker) const;

 private:
  int workers_;
  std::function<void()> poll_;
  std::atomic<bool> stopped_ = false;
};

}  // namespace qstride::branch
