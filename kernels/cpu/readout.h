// The readout operations of Backend, on amplitudes in host memory. Each cuts its work by the size
// of the state alone, so its sums do not depend on the number of threads.
#pragma once

#include <complex>
#include <cstdint>
#include <span>

#include "kernels/amplitude_range.h"
#include "kernels/cpu/team.h"

namespace qstride::kernels::cpu {

template <class Real>
double probability(const std::complex<Real>& amplitude) {
  const double re = amplitude.real();
  const double im = amplitude.imag();
  return re * re + im * im;
}

// Here the range may also have addresses that are not live.
void gather(const AmplitudeRange& from, int live_bits, void* out, Team& team, const Poll& poll);

// A marginal that sums nothing.
template <class Real>
void gather_probabilities(const std::complex<Real>* state, const AffineRange& range, double* out,
                          Team& team);

template <class Real>
void marginal(const std::complex<Real>* state, const AffineRange& range, Index kept,
              std::span<double> out, Team& team);

template <class Real>
void correlate(const std::complex<Real>* state, int address_bits, int live_bits,
               std::span<const Correlation> correlations, std::span<double> out, Team& team,
               const Poll& poll);

template <class Real>
void sample(std::span<const std::complex<Real>> live, std::uint64_t seed,
            std::span<const Parity> outcome, std::span<std::uint64_t> out, Team& team);

}  // namespace qstride::kernels::cpu
