// The CPU back end.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "kernels/backend.h"

namespace qstride::kernels::cpu {

struct InstructionSet;

struct Machine {
  std::string instruction_set;   // The one in use, such as "AVX2".
  int threads = 0;               // That this process may run on.
  std::uint64_t free_bytes = 0;  // That it may still take, within any container's limit.
};

Machine machine();

// Depends on the processor alone, never on a thread count, so that a seed fixes the shots.
// tile_bits exceeds `qubits` only where the state is smaller than a SIMD vector.
PassLimits limits(Precision precision, int qubits);

// threads == 0 takes all. Throws ResourceError if the amplitudes do not fit.
std::unique_ptr<Backend> make_backend(const Shape& shape, int threads);

// The same on a chosen one of instruction_sets(), not the fastest.
std::unique_ptr<Backend> make_backend(const Shape& shape, int threads, const InstructionSet& set);

}  // namespace qstride::kernels::cpu
