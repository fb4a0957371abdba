#include "simulator/tensor/plan.h"

#include "gates/errors.h"
#include "kernels/cpu/buffer.h"
#include "kernels/cpu/host.h"
#include "kernels/errors.h"
#include "kernels/tensor/cuda/gpu.h"
#include "simulator/tensor/overlap.h"
#include "simulator/tensor/program.h"

namespace qstride::tensor {
namespace {

using ScaleList = std::array<std::optional<Scalar>, 3>;

void check_scales(const Program& program, const ScaleList& scales) {
  constexpr std::array kNames{"alpha", "beta", "gamma"};
  const Type type = program.arguments.back().layout.type;
  for (int i = 0; i < 3; ++i) {
    if (!scales[i]) continue;
    if (i >= program.scales && *scales[i] != program.zero) {
      throw InputError(std::string(kNames[i]) + " is given, but no operand for it to scale");
    }
    if (scales[i]->imag() != 0 && !is_complex(type)) {
      throw InputError(std::string(kNames[i]) + " is complex, but the output is " +
                       to_string(type));
    }
  }
}

void check_apart(const Argument& input, const void* from, const Argument& output, const void* to) {
  const auto distance = reinterpret_cast<std::intptr_t>(from) - reinterpret_cast<std::intptr_t>(to);
  if (distance + input.reach.begin >= output.reach.end ||
      distance + input.reach.end <= output.reach.begin || (distance == 0 && input.may_be_output)) {
    return;
  }
  if (share_memory(from, input.layout, to, output.layout)) {
    throw InputError("the output overlaps " + input.name + "; give it memory of its own");
  }
}

// The system would grant too much, and kill the process when it is touched.
void check_host_workspace(std::size_t bytes) {
  constexpr std::size_t kTooLittleToAsk = std::size_t{64} << 20;
  if (bytes < kTooLittleToAsk) return;
  if (const std::uint64_t free = kernels::cpu::free_memory(); bytes > free) {
    throw ResourceError("the intermediates need " + format_bytes(static_cast<double>(bytes)) +
                        ", but the CPU has " + format_bytes(static_cast<double>(free)) +
                        " free; work on slices of the operands");
  }
}

std::shared_ptr<void> allocate_temporary(const Temporary& temporary, int device, void* stream) {
  namespace cuda = kernels::tensor::cuda;
  if (device != kHost) {
    auto memory = cuda::scratch(temporary.bytes, device, stream);
    if (temporary.constant) cuda::store(*temporary.constant, memory.get(), device, stream);
    return memory;
  }
  const auto buffer = std::make_shared<kernels::cpu::Buffer>(temporary.bytes);
  if (temporary.constant) *buffer->as<double>() = *temporary.constant;
  return {buffer, buffer->as<void>()};
}

}  // namespace

const Layout& Plan::output() const { return program_->arguments.back().layout; }
const Path& Plan::path() const { return program_->path; }
Cost Plan::cost() const { return program_->cost; }

void Plan::run(std::span<const void* const> inputs, void* output, const Scales& scales,
               const Execution& execution) const {
  const Program& program = *program_;
  const int count = static_cast<int>(program.arguments.size()) - 1;
  if (std::ssize(inputs) != count) {
    throw InputError("the plan takes " + std::to_string(count) + " addresses of operands" +
                     (program.has_c ? " and c" : "") + ", but the call has " +
                     std::to_string(inputs.size()));
  }
  check_execution(execution);
  const ScaleList given{scales.alpha, scales.beta, scales.gamma};
  check_scales(program, given);
  const bool reads_c = program.has_c && scales.beta != Scalar(program.zero);
  const int unread = program.has_c && !reads_c ? count - 1 : kNone;
  const Argument& result = program.arguments.back();
  check_address(result.name, result.layout, output);
  for (int slot = 0; slot < count; ++slot) {
    if (slot == unread) continue;
    const Argument& input = program.arguments[slot];
    check_address(input.name, input.layout, inputs[slot]);
    check_apart(input, inputs[slot], result, output);
  }
  const int device = result.layout.device;
  if (device == kHost) check_host_workspace(program.cost.workspace_bytes);

  std::vector<std::shared_ptr<void>> memory(program.temporaries.size());
  const auto writable = [&](int slot) {
    if (slot == count) return output;
    const int number = slot - count - 1;
    if (!memory[number]) {
      memory[number] = allocate_temporary(program.temporaries[number], device, execution.stream);
    }
    return memory[number].get();
  };
  for (std::size_t index = 0; index < program.steps.size(); ++index) {
    const Step& step = program.steps[index];
    if (step.when == (reads_c ? When::kWithoutC : When::kWithC)) continue;
    kernels::tensor::Call call{.output = writable(step.output), .execution = execution};
    for (int i = 0; i < 3; ++i) {
      const int slot = step.inputs[i];
      call.scales[i] = step.neutral;
      if (slot == kNone || (program.has_c && !reads_c && step.scales[i] == 1)) continue;
      call.inputs[i] = slot < count ? inputs[slot] : writable(slot);
      if (step.scales[i] != kNone) call.scales[i] = given[step.scales[i]].value_or(step.neutral);
    }
    if (index != 0 && device == kHost && execution.poll) execution.poll();
    step.kernel(call);
    for (const int slot : step.inputs) {
      const int number = slot - count - 1;
      if (number >= 0 && program.temporaries[number].last_step == index) memory[number].reset();
    }
  }
}

}  // namespace qstride::tensor
