#include "simulator/branch/crew.h"

#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>

#include "kernels/cpu/team.h"

namespace qstride::branch {
namespace {

struct Stopped : std::exception {};

constexpr auto kIdlePollInterval = std::chrono::milliseconds(20);

}  // namespace

void Crew::run(std::size_t tasks, const std::function<void(std::size_t, int)>& task) {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::condition_variable all_done;
  std::size_t done = 0;
  const auto work = [&](int worker) {
    for (std::size_t own = next++; own < tasks; own = next++) {
      task(own, worker);
      const std::scoped_lock lock(mutex);
      if (++done == tasks) all_done.notify_one();
    }
    const auto finished = [&] {
      std::unique_lock lock(mutex);
      return all_done.wait_for(lock, kIdlePollInterval, [&] { return done == tasks; });
    };
    while (worker == 0 && !finished()) poll(0);
  };
  kernels::cpu::Team::run(workers_, workers_, [&](kernels::Index /*seat*/, int worker) {
    try {
      work(worker);
    } catch (const Stopped&) {
      return;  // The cause is on its way from another worker.
    } catch (...) {
      stopped_ = true;
      next = tasks;
      throw;
    }
  });
}

void Crew::poll(int worker) const {
  if (stopped_) throw Stopped();
  if (worker == 0) poll_();
}

}  // namespace qstride::branch
