#include "kernels/cpu/team.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <system_error>
#include <thread>
#include <vector>

#include "kernels/cpu/host.h"

namespace qstride::kernels::cpu {
namespace {

using Clock = std::chrono::steady_clock;

// Work on fewer amplitudes takes less time than waking a thread.
constexpr Index kAmplitudesPerWorker = bit(16);
constexpr auto kPollInterval = std::chrono::milliseconds(20);
constexpr auto kSpinTime = std::chrono::microseconds(100);

class Job {
 public:
  Job(Index tasks, const Team::Task& task, const Poll& poll)
      : tasks_(tasks), task_(task), poll_(poll) {}

  void work(int worker) noexcept {
    try {
      const bool polls = worker == 0 && poll_ && tasks_ > 1;
      auto polled = polls ? Clock::now() : Clock::time_point{};
      for (Index task = next_++; task < tasks_; task = next_++) {
        task_(task, worker);
        if (polls && Clock::now() - polled >= kPollInterval) {
          poll_(static_cast<double>(task + 1) / static_cast<double>(tasks_));
          polled = Clock::now();
        }
      }
    } catch (...) {
      next_ = tasks_;
      if (!failed_.test_and_set()) failure_ = std::current_exception();
    }
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  Index tasks_;
  const Team::Task& task_;
  const Poll& poll_;
  std::atomic<Index> next_ = 0;
  std::atomic_flag failed_;
  std::exception_ptr failure_;
};

class alignas(64) Helper {
 public:
  explicit Helper(int worker) : thread_([this, worker] { serve(worker); }) {}
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper() {
    enter(kDismissed);
    thread_.join();
  }

  void offer(Job& job) {
    job_ = &job;
    enter(kOffered);
  }

  // An offer that was not yet taken is withdrawn, so that a descheduled helper delays nobody.
  void finish() {
    int expected = kOffered;
    if (!state_.compare_exchange_strong(expected, kIdle)) wait_while(kWorking);
  }

 private:
  enum State { kIdle, kOffered, kWorking, kDismissed };

  void enter(State state) {
    state_ = state;
    state_.notify_all();
  }

  // Passes follow each other closely, so it pays to stay awake for a moment.
  void wait_while(State state) const {
    const auto deadline = Clock::now() + kSpinTime;
    while (state_ == state && Clock::now() < deadline) {
    }
    state_.wait(state);
  }

  void serve(int worker) {
    while (state_ != kDismissed) {
      wait_while(kIdle);
      int expected = kOffered;
      if (!state_.compare_exchange_strong(expected, kWorking)) continue;
      job_->work(worker);
      enter(kIdle);
    }
  }

  std::atomic<int> state_ = kIdle;
  Job* job_ = nullptr;
  std::thread thread_;
};

struct Crew {
  pid_t process = getpid();
  std::vector<std::unique_ptr<Helper>> helpers;
};

// A fork copies no threads, so a child can neither use nor join its parent's: it abandons them.
struct Dismiss {
  void operator()(Crew* crew) const {
    if (crew->process == getpid()) delete crew;
  }
};

}  // namespace

int Team::workers_for(Index tasks, Index amplitudes) {
  const Index useful = std::min(tasks, amplitudes / kAmplitudesPerWorker);
  if (useful <= 1) return 1;
  if (threads_ == 0) threads_ = available_threads();
  return static_cast<int>(std::min<Index>(threads_, useful));
}

void Team::run(int workers, Index tasks, const Task& task, const Poll& poll) {
  Job job(tasks, task, poll);
  if (workers == 1) {
    job.work(0);
  } else {
    // The crew is taken out while it works, because `poll` may start a job of its own.
    thread_local std::unique_ptr<Crew, Dismiss> resting;
    std::unique_ptr<Crew, Dismiss> crew = std::move(resting);
    if (!crew || crew->process != getpid()) crew.reset(new Crew);
    auto& helpers = crew->helpers;
    try {
      while (std::ssize(helpers) < workers - 1) {
        helpers.push_back(std::make_unique<Helper>(helpers.size() + 1));
      }
    } catch (const std::system_error&) {
      workers = static_cast<int>(helpers.size()) + 1;  // The system gives no more threads.
    }
    const auto working = std::span(helpers).first(workers - 1);
    for (const auto& helper : working) helper->offer(job);
    job.work(0);
    for (const auto& helper : working) helper->finish();
    resting = std::move(crew);
  }
  job.rethrow();
}

void Team::split(Index items, Index amplitudes, const std::function<void(Index, Index)>& work,
                 const Poll& poll) {
  const Index share = std::max<Index>(1, kAmplitudesPerWorker / amplitudes);
  const Index tasks = (items + share - 1) / share;
  run(
      workers_for(tasks, items * amplitudes), tasks,
      [&](Index task, int) { work(task * share, std::min(items, (task + 1) * share)); }, poll);
}

}  // namespace qstride::kernels::cpu
