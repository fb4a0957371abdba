#include "kernels/cpu/team.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <latch>
#include <stdexcept>
#include <thread>
#include <vector>

namespace qstride::kernels::cpu {
namespace {

// More than could ever be run: only an exception ends such a job.
constexpr Index kEndless = bit(60);

// Ends only if all workers run at once, and tells whether each had a number of its own.
bool workers_meet(int workers) {
  std::latch everyone(workers);
  std::atomic<Index> seen = 0;
  Team::run(workers, workers, [&](Index, int worker) {
    seen |= bit(worker);
    everyone.arrive_and_wait();
  });
  return seen == low_bits(workers);
}

TEST(Team, CoversEachItemOnce) {
  for (const Index items : {0, 1, 1000, 300001}) {
    std::vector<int> visits(items);
    Team(4).split(items, 1, [&](Index first, Index last) {
      for (Index i = first; i < last; ++i) ++visits[i];
    });
    EXPECT_EQ(std::ranges::count(visits, 1), items);
  }
}

TEST(Team, WakesNoMoreThreadsThanTheWorkIsWorth) {
  Team team(8);
  EXPECT_EQ(team.workers_for(64, bit(10)), 1);
  EXPECT_EQ(team.workers_for(3, bit(30)), 3);
  EXPECT_EQ(team.workers_for(64, bit(30)), 8);
}

TEST(Team, GrowsAndShrinksBetweenJobs) {
  for (const int workers : {2, 5, 3, 1, 5}) EXPECT_TRUE(workers_meet(workers));
}

TEST(Team, PollsOnTheCallersThreadAndStopsIfThatThrows) {
  const auto caller = std::this_thread::get_id();
  const Poll stop = [&](double share) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    EXPECT_GT(share, 0);
    EXPECT_LT(share, 1);
    EXPECT_TRUE(workers_meet(2));  // A signal handler may start a job of its own.
    throw std::runtime_error("stop");
  };
  EXPECT_THROW(Team::run(
                   3, kEndless, [](Index, int) {}, stop),
               std::runtime_error);
  EXPECT_TRUE(workers_meet(3));
}

TEST(Team, PassesOnAHelpersException) {
  const auto task = [](Index, int worker) {
    if (worker == 1) throw std::length_error("full");
  };
  EXPECT_THROW(Team::run(2, kEndless, task), std::length_error);
}

TEST(Team, ServesSeveralCallersAtOnce) {
  std::vector<std::jthread> callers(3);
  for (auto& caller : callers) {
    caller = std::jthread([] {
      for (int job = 0; job < 20; ++job) EXPECT_TRUE(workers_meet(3));
    });
  }
}

TEST(Team, WorksOnBothSidesOfAFork) {
  ASSERT_TRUE(workers_meet(3));
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) _exit(workers_meet(3) ? 0 : 1);
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(workers_meet(3));
}

}  // namespace
}  // namespace qstride::kernels::cpu
