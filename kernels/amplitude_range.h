// Amplitudes that a kernel reads where they lie, in the memory of its own device.
#pragma once

#include "kernels/backend.h"

namespace qstride::kernels {

struct AmplitudeRange {
  const void* amplitudes = nullptr;
  Precision precision = Precision::kDouble;
  AffineRange range;  // Of live addresses.
};

}  // namespace qstride::kernels
