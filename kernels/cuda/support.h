// Which drivers and cards the CUDA back end runs on, and what it tells the owners of others.
#pragma once

#include <string>

#include "kernels/cuda/gpu.h"
#include "kernels/errors.h"

namespace qstride::kernels::cuda {

[[noreturn]] inline void refuse_gpu(const std::string& reason) {
  throw DeviceError("no GPU can be used: " + reason);
}

[[noreturn]] inline void refuse_without_cuda() {
  refuse_gpu("this build of qstride has no CUDA code; build it again with nvcc on PATH");
}

// Versions are 1000 * major + 10 * minor; a driver's is 0 if there is none. A driver serves every
// runtime up to its own major version.
inline void require_driver(int driver, int runtime) {
  if (driver == 0) refuse_gpu("no NVIDIA driver is installed");
  if (driver / 1000 < runtime / 1000) {
    refuse_gpu("the NVIDIA driver supports CUDA " + std::to_string(driver / 1000) + "." +
               std::to_string(driver % 1000 / 10) + ", but this build needs CUDA " +
               std::to_string(runtime / 1000) + "; update the driver");
  }
}

inline void require_card(const Card& card) {
  if (card.major < 8) {
    refuse_gpu("the " + card.name + " has compute capability " + std::to_string(card.major) + "." +
               std::to_string(card.minor) + ", but qstride needs 8.0 (Ampere) or later");
  }
}

}  // namespace qstride::kernels::cuda
