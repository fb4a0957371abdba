// Runs a circuit on a density matrix: a state of twice the wires, on which a channel is one more
// block of a pass.
#pragma once

#include <cstddef>
#include <cstdint>

#include "circuits/circuit.h"
#include "circuits/outline.h"
#include "simulator/density/estimate.h"
#include "simulator/density/pool.h"
#include "simulator/options.h"
#include "simulator/result.h"
#include "simulator/wires.h"

namespace qstride::density {

// Fills in the samples, but for their final readout errors, and the expectation values. It holds
// fewer than `most_matrices` if memory is short.
Result run_matrix(const Circuit& circuit, const Outline& outline, const Options& options,
                  const RunOptions& run, std::size_t most_matrices = SIZE_MAX);

// Replaces a matrix by the average over the circuit's outcomes, before its final measurements.
// Returns the number of passes. If it throws, the entries are lost. A matrix that has been written
// keeps its memory either way, since an exported array may point there.
std::size_t evolve(Matrix& matrix, const Circuit& circuit, const Wires& wires, int threads,
                   const Progress& progress, std::size_t most_matrices = SIZE_MAX);

// Divides a matrix by its trace, unless that is 1 to rounding.
void normalise(Statevector& matrix, const Wires& wires);

// The actions of each op once, as if no outcome mattered. All three outlive them.
schedule::Scheduler::Gates each_op_once(const Circuit& circuit, const Outline& outline,
                                        const Wires& wires);

}  // namespace qstride::density
