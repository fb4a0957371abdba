#include "kernels/cpu/host.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <string>

namespace qstride::kernels::cpu {
namespace {

// A made-up /proc and /sys, with 4,096,000 bytes available.
class FreeMemory : public testing::Test {
 protected:
  FreeMemory() {
    write("proc/meminfo", "MemTotal: 9000 kB\nMemFree: 10 kB\nMemAvailable: 4000 kB\n");
  }
  ~FreeMemory() override { std::filesystem::remove_all(root_); }

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << text;
  }

  const std::filesystem::path root_ =
      testing::TempDir() + "qstride-host-" + std::to_string(getpid());
};

TEST_F(FreeMemory, IsWhatTheSystemHasWithoutALimit) {
  EXPECT_EQ(free_memory(root_), 4096000);
  write("proc/self/cgroup", "0::/\n");
  write("sys/fs/cgroup/memory.max", "max\n");
  EXPECT_EQ(free_memory(root_), 4096000);
}

TEST_F(FreeMemory, IsTheTightestOfNestedGroupsWithTheirCacheCountedAsFree) {
  write("proc/self/cgroup", "0::/outer/inner\n");
  write("sys/fs/cgroup/outer/inner/memory.max", "8000\n");
  write("sys/fs/cgroup/outer/inner/memory.current", "1000\n");
  EXPECT_EQ(free_memory(root_), 7000);
  write("sys/fs/cgroup/outer/memory.max", "9000\n");
  write("sys/fs/cgroup/outer/memory.current", "6000\n");
  write("sys/fs/cgroup/outer/memory.stat", "anon 5000\ninactive_file 500\n");
  EXPECT_EQ(free_memory(root_), 3500);
}

TEST_F(FreeMemory, HeedsVersion1AndIsNeverNegative) {
  write("proc/self/cgroup", "5:cpu:/other\n4:memory:/job\n");
  write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "5000\n");
  write("sys/fs/cgroup/memory/job/memory.usage_in_bytes", "2000\n");
  EXPECT_EQ(free_memory(root_), 3000);
  write("sys/fs/cgroup/memory/job/memory.usage_in_bytes", "6000\n");
  EXPECT_EQ(free_memory(root_), 0);
}

}  // namespace
}  // namespace qstride::kernels::cpu
