// The memory of states that outlast a call. It is cudaMalloc's, since other libraries may borrow
// it, and their peer access and IPC do not reach into a pool.
#pragma once

#include <cstddef>
#include <memory>

namespace qstride::kernels::cuda {

// Dropping it waits for all streams. Getting and freeing a small state's memory takes as long as a
// short circuit, so the latest is kept as a spare until another size is asked for.
std::shared_ptr<std::byte> state_memory(std::size_t bytes);

void free_spare_state_memory();

}  // namespace qstride::kernels::cuda
