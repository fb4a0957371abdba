#include "kernels/cpu/host.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

namespace qstride::kernels::cpu {
namespace {

using Path = std::filesystem::path;

// The number after the word `key` at the start of a line, or with no key the file's first word.
std::optional<std::uint64_t> read_number(const Path& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
    file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  std::uint64_t number = 0;
  if (file >> number) return number;
  return std::nullopt;
}

// The names that a version of control groups gives to things.
struct GroupFiles {
  std::string_view controller;
  std::string_view mount;
  std::string_view limit;
  std::string_view usage;
  std::string_view reclaimable;
};

constexpr GroupFiles kVersion1{":memory:", "sys/fs/cgroup/memory", "memory.limit_in_bytes",
                               "memory.usage_in_bytes", "total_inactive_file"};
constexpr GroupFiles kVersion2{"0::", "sys/fs/cgroup", "memory.max", "memory.current",
                               "inactive_file"};

Path own_group(const Path& root, const GroupFiles& files) {
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (const auto at = line.find(files.controller); at != std::string::npos) {
      return Path(line.substr(at + files.controller.size())).relative_path();
    }
  }
  return {};
}

std::uint64_t room_in_groups(const Path& root, const GroupFiles& files) {
  std::uint64_t room = std::numeric_limits<std::uint64_t>::max();
  for (Path group = own_group(root, files);; group = group.parent_path()) {
    const Path folder = root / files.mount / group;
    if (const auto limit = read_number(folder / files.limit)) {
      const std::uint64_t usage = read_number(folder / files.usage).value_or(0);
      const std::uint64_t cache =
          read_number(folder / "memory.stat", files.reclaimable).value_or(0);
      room = std::min(room, *limit - std::min(*limit, usage - std::min(usage, cache)));
    }
    if (group.empty()) return room;
  }
}

}  // namespace

int available_threads() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

std::uint64_t free_memory(const Path& root) {
  const auto kibibytes = read_number(root / "proc/meminfo", "MemAvailable:");
  const std::uint64_t system =
      kibibytes ? *kibibytes * 1024 : sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return std::min({system, room_in_groups(root, kVersion1), room_in_groups(root, kVersion2)});
}

}  // namespace qstride::kernels::cpu
