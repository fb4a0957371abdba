// What this build and this machine offer.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "simulator/options.h"

namespace qstride {

std::string_view version();

struct DeviceInfo {
  std::string description;  // "AVX2, 16 threads", or the card and its compute capability.
  std::uint64_t free_bytes = 0;

  // The most qubits whose state fits in free_bytes.
  int max_qubits(Precision precision) const;
};

struct SystemInfo {
  DeviceInfo cpu;
  std::optional<DeviceInfo> gpu;
  std::string no_gpu_reason;  // Set where `gpu` is not.
};

// Starts CUDA, where there is a GPU.
SystemInfo system_info();

}  // namespace qstride
