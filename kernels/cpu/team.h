// Shares numbered tasks among threads.
#pragma once

#include <cstddef>
#include <functional>

#include "kernels/backend.h"

namespace qstride::kernels::cpu {

// Each calling thread keeps its helper threads between jobs. They start with the first job that
// needs them, and start afresh in the child of a fork.
class Team {
 public:
  using Task = std::function<void(Index task, int worker)>;

  // threads == 0 takes all.
  explicit Team(int threads) : threads_(threads) {}

  int threads() const { return threads_; }

  // How many threads are worth waking for `tasks` that touch so many amplitudes in all.
  int workers_for(Index tasks, Index amplitudes);

  // Runs every task once, on workers numbered from 0, which is the caller. If a task or `poll`
  // throws, the tasks not yet begun are dropped and the exception is passed on.
  static void run(int workers, Index tasks, const Task& task, const Poll& poll = {});

  // Calls work(first, last) on ranges that cover 0 to `items`, each item touching `amplitudes`.
  void split(Index items, Index amplitudes, const std::function<void(Index, Index)>& work,
             const Poll& poll = {});

 private:
  int threads_;
};

}  // namespace qstride::kernels::cpu
