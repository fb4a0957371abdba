#include "simulator/system.h"

#include <algorithm>
#include <bit>

#include "kernels/cpu/cpu.h"
#include "kernels/cuda/gpu.h"
#include "kernels/errors.h"

namespace qstride {

std::string_view version() { return QSTRIDE_VERSION; }

int DeviceInfo::max_qubits(Precision precision) const {
  return std::max(0, static_cast<int>(std::bit_width(free_bytes / amplitude_bytes(precision))) - 1);
}

SystemInfo system_info() {
  SystemInfo info;
  const kernels::cpu::Machine machine = kernels::cpu::machine();
  info.cpu = {machine.instruction_set + ", " + std::to_string(machine.threads) +
                  (machine.threads == 1 ? " thread" : " threads"),
              machine.free_bytes};
  try {
    const kernels::cuda::Card& card = kernels::cuda::card();
    info.gpu = {card.name + ", compute capability " + std::to_string(card.major) + "." +
                    std::to_string(card.minor),
                kernels::cuda::free_bytes()};
  } catch (const DeviceError& error) {
    info.no_gpu_reason = error.what();
  } catch (const ResourceError& error) {
    info.no_gpu_reason = error.what();
  }
  return info;
}

}  // namespace qstride
