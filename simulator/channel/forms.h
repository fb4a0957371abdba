// Makes channels from the channel table and from each of their forms, and gives those forms back.
// The conventions are those of qiskit.quantum_info. Axes in front of a form's own make a batch.
#pragma once

#include <span>

#include "circuits/ops.h"
#include "simulator/channel/channel.h"

namespace qstride::channel {

// A row of the table, as in from_spec({.gate = "depolarizing", .qubits = {0, 1}, .params = {0.1}}).
// Only the number of qubits matters. Without any, it is as narrow as it can be.
Channel from_spec(ChannelSpec spec);

// A batch of one row. `params` is (..., its number of parameters), and stands in for spec.params.
Channel from_spec(ChannelSpec spec, const ArrayView<double>& params);

// A batch of channels of circuits or noise models, which all have this width.
Channel from_channels(std::span<const KrausChannel* const> channels, int num_qubits);

// How many channels of a width to take at once, where all need not be: 16 MiB of them.
constexpr std::size_t batch_limit(int num_qubits) {
  return std::size_t{1} << (4 * (kMaxChannelQubits - num_qubits));
}

// (..., count, 2^k, 2^k) and (..., 2^k, 2^k). A set must be complete, and a matrix unitary, to
// kUnitaryTolerance; it is then made exactly so.
Channel from_kraus(const ArrayView<Complex>& sets);
Channel from_unitary(const ArrayView<Complex>& matrices);

// (..., 4^k, 4^k), of any map that keeps matrices Hermitian.
Channel from_superoperator(const ArrayView<Complex>& matrices);
Channel from_choi(const ArrayView<Complex>& matrices);
Channel from_ptm(const ArrayView<double>& matrices);

// Entry (r, c) of a density matrix has the index r + (c << k).
Array<Complex> to_superoperator(const Channel& channel);

// The sum of |i><j| (x) channel(|i><j|), whose trace is 2^k.
Array<Complex> to_choi(const Channel& channel);

// Entry (p, q) is tr(P_p channel(P_q)) / 2^k. Digit i of an index in base 4 is I, X, Y or Z on
// qubit i.
Array<double> to_ptm(const Channel& channel);

// Orthogonal matrices, the heaviest first. Zeros fill a set up to the largest of its batch. Throws
// InputError unless the map is completely positive.
Array<Complex> to_kraus(const Channel& channel);

// For Circuit::channel and gate_error. Throws InputError for a batch, or a map that is not CPTP.
ChannelSpec to_spec(const Channel& channel, std::vector<int> qubits = {});

// Entry (e, s) is the probability of finding state e in the output for input s. Digit i of an index
// in base 4 is 0, 1, + or +i on qubit i.
Array<double> outcome_probabilities(const Channel& channel);

}  // namespace qstride::channel
