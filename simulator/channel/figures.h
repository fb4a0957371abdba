// The figures of a channel. Each has the shape of its batch, unless it says otherwise.
#pragma once

#include "simulator/channel/channel.h"

namespace qstride::channel {

inline constexpr double kChannelTolerance = 1e-8;

// Whether no eigenvalue of the Choi matrix is below -tolerance, whether the trace of no matrix
// of an orthonormal basis changes by more than it, and both.
Array<bool> is_cp(const Channel& channel, double tolerance = kChannelTolerance);
Array<bool> is_tp(const Channel& channel, double tolerance = kChannelTolerance);
Array<bool> is_cptp(const Channel& channel, double tolerance = kChannelTolerance);

// With a unitary target, by default the identity.
Array<double> process_fidelity(const Channel& channel, const std::optional<Channel>& target = {});
Array<double> average_fidelity(const Channel& channel, const std::optional<Channel>& target = {});

// |det S|^(2 / (4^k - 1)).
Array<double> unitarity(const Channel& channel);
double unitarity(double log_abs, int num_qubits);

// The mean square of the singular values of the Pauli transfer matrix without its first row and
// column: what purity benchmarking measures. It is never below unitarity().
Array<double> frobenius_unitarity(const Channel& channel);

// det S < 0, which no Markovian evolution gives.
Array<bool> rules_out_markovian(const Channel& channel);

// Of a batch whose last axis is time, which the result lacks: the sum of the rises of |det S|.
Array<double> non_markovianity(const Channel& evolution);

// Averaged over conjugation by all Pauli strings: the diagonal of the Pauli transfer matrix.
Channel twirled(const Channel& channel);

// The inverse of a Pauli channel is the sum of weights[p] P_p rho P_p.
struct Cancellation {
  Array<double> weights;   // (..., 4^k), in the order of the Pauli transfer matrix.
  Array<double> overhead;  // The sum of their sizes. Its square multiplies the shots needed.
};

// Throws InputError if a channel is singular or is no Pauli channel.
Cancellation cancellation(const Channel& channel);

}  // namespace qstride::channel
