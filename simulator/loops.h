// The faults of control flow that show only while a circuit runs, by any method.
#pragma once

#include <cstddef>

#include "circuits/circuit.h"

namespace qstride {

// For all the loops of one shot together.
inline constexpr std::size_t kMaxIterations = 100'000;

// For a jump back to the loop at `start`, which makes so many in all. Throws InputError beyond the
// limit, or if the loop cannot end.
void check_iteration(const Circuit& circuit, std::size_t start, std::size_t iterations);

// Puts a place in front of a fault, such as a division by zero. `op` is read when that happens.
template <class Work>
auto at_place(const Circuit& circuit, const std::size_t& op, Work work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(circuit.place_of(op) + ": " + error.what());
  }
}

}  // namespace qstride
