#include "kernels/tensor/cpu/workers.h"

#include <algorithm>

#include "kernels/cpu/buffer.h"

namespace qstride::kernels::tensor::cpu {

Scratch::Scratch(std::int64_t total_room) {
  thread_local kernels::cpu::Buffer memory;
  if (static_cast<std::int64_t>(memory.size()) < total_room) {
    memory = kernels::cpu::Buffer(total_room);
  }
  next_ = memory.as<std::byte>();
}

int workers_for(const Execution& execution, std::int64_t tasks, double work) {
  return kernels::cpu::Team(execution.threads)
      .workers_for(tasks, static_cast<Index>(std::min(work, 1e18)));
}

}  // namespace qstride::kernels::tensor::cpu
