// The part of State that compares states and looks at their subsystems.
#include <algorithm>
#include <cmath>
#include <string>

#include "gates/variance.h"
#include "kernels/cpu/pages.h"
#include "simulator/ranks/job.h"
#include "simulator/state/fidelity.h"
#include "simulator/state/impl.h"
#include "simulator/state/overlap.h"

namespace qstride {
namespace {

void check_same_width(const State& a, const State& b) {
  if (a.num_qubits() == b.num_qubits()) return;
  throw InputError("the states have " + std::to_string(a.num_qubits()) + " and " +
                   std::to_string(b.num_qubits()) + " qubits, but must be equally wide");
}

}  // namespace

std::vector<double> State::variances(std::span<const Observable> observables,
                                     const Progress& progress) const {
  for (const Observable& observable : observables) observable.check_width(num_qubits());
  const Variances variances(observables);
  return variances.from(expectations(variances.moments(), progress)).values;
}

std::vector<std::complex<double>> State::reduced(std::span<const int> qubits,
                                                 const Progress& progress) const {
  std::vector<Complex> entries;
  write_reduced(
      qubits, [&](std::size_t count) { return kernels::cpu::grow_by(entries, count); }, progress);
  return entries;
}

void State::write_reduced(std::span<const int> qubits, const Room<Complex>& room,
                          const Progress& progress) const {
  as_job(options(), "reduced", std::tie(qubits), [&] {
    check_qubits(qubits, num_qubits());
    const int count = static_cast<int>(qubits.size());
    require_host_memory("the reduced density matrix", std::ldexp(sizeof(Complex), 2 * count));
    impl_->timed([&] {
      const Reduced blocks = impl_->reduce(qubits, false, progress);
      blocks.write(count, impl_->claim(room, kernels::bit(2 * count)));
    });
  });
}

double State::entropy(std::span<const int> qubits, const Progress& progress) const {
  return as_job(options(), "entropy", std::tie(qubits), [&] {
    check_qubits(qubits, num_qubits());
    return impl_->timed([&] {
      std::vector<int> active(qubits.begin(), qubits.end());
      std::erase_if(active, [&](int qubit) { return impl_->wires.is_idle(qubit); });
      return impl_->reduce(active, true, progress).entropy(impl_->options.threads, progress);
    });
  });
}

std::complex<double> State::overlap(const State& other, const Progress& progress) const {
  return as_job(options(), "overlap", std::tie(), [&] {
    check_same_width(*this, other);
    if (is_density_matrix() || other.is_density_matrix()) {
      throw InputError("a density matrix has no overlap; ask for the fidelity");
    }
    const std::scoped_lock lock(impl_->mutex, other.impl_->mutex);
    const Statevector& ket = other.impl_->written();
    return impl_->timed([&] {
      return inner_product(*impl_->amplitudes, impl_->wires, ket, other.impl_->wires, progress);
    });
  });
}

double State::fidelity(const State& other, const Progress& progress) const {
  return as_job(options(), "fidelity", std::tie(), [&] {
    check_same_width(*this, other);
    if (!is_density_matrix() && !other.is_density_matrix()) {
      return std::min(1.0, std::norm(overlap(other, progress)));
    }
    const std::scoped_lock lock(impl_->mutex, other.impl_->mutex);
    std::vector<int> active;
    for (int qubit = 0; qubit < num_qubits(); ++qubit) {
      if (impl_->wires.is_idle(qubit) && other.impl_->wires.is_idle(qubit)) continue;
      active.push_back(qubit);
    }
    const std::vector<Complex> a = reduced(active, progress);
    const std::vector<Complex> b = other.reduced(active, progress);
    double value = 0;
    if (is_density_matrix() && other.is_density_matrix()) {
      const bool single =
          precision() == Precision::kSingle || other.precision() == Precision::kSingle;
      value = uhlmann_fidelity(a, b, single ? 2e-6 : 1e-14, impl_->options.threads, progress);
    } else {
      for (std::size_t i = 0; i < a.size(); ++i) value += (std::conj(a[i]) * b[i]).real();
    }
    return std::clamp(value, 0.0, 1.0);
  });
}

}  // namespace qstride
