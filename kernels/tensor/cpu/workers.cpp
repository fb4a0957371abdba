#include "kernels/tensor/cpu/workers.h"

#include <algorithm>
#include <utility>

namespace qstride::kernels::tensor::cpu {
namespace {

thread_local kernels::cpu::Buffer resting_memory;

}  // namespace

Scratch::Scratch(std::int64_t total_room) : memory_(std::exchange(resting_memory, {})) {
  if (static_cast<std::int64_t>(memory_.size()) < total_room) {
    memory_ = kernels::cpu::Buffer(total_room);
  }
  next_ = memory_.as<std::byte>();
}

Scratch::~Scratch() { resting_memory = std::move(memory_); }

int workers_for(const Execution& execution, std::int64_t tasks, double work) {
  return kernels::cpu::Team(execution.threads)
      .workers_for(tasks, static_cast<Index>(std::min(work, 1e18)));
}

}  // namespace qstride::kernels::tensor::cpu
