// What the operating system lets this process use. Each call asks anew, in some microseconds.
#pragma once

#include <cstdint>
#include <filesystem>

namespace qstride::kernels::cpu {

// The processors that this process may run on.
int available_threads();

// The least of what the system has available and what each enclosing control group still allows,
// as the files under `root`/proc and `root`/sys tell.
std::uint64_t free_memory(const std::filesystem::path& root = "/");

}  // namespace qstride::kernels::cpu
