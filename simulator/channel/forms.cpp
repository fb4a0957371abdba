// The forms that are a superoperator in another basis or order.
#include "simulator/channel/forms.h"

#include <array>
#include <cmath>
#include <mutex>
#include <sstream>

#include "gates/errors.h"
#include "gates/unitary.h"
#include "simulator/channel/real_form.h"
#include "simulator/channel/recent_plans.h"

namespace qstride::channel {
namespace {

// Four Hermitian matrices on one qubit.
using Basis = std::array<Complex, 16>;

// clang-format off
constexpr Basis kPaulis{{1, 0,       0,      1,
                         0, 1,       1,      0,
                         0, {0, -1}, {0, 1}, 0,
                         1, 0,       0,      -1}};
constexpr Basis kProbes{{1,   0,         0,        0,
                         0,   0,         0,        1,
                         0.5, 0.5,       0.5,      0.5,
                         0.5, {0, -0.5}, {0, 0.5}, 0.5}};
// clang-format on

// Row p is the real form of the product of the matrices that its digits name, times `scale`.
Array<double> real_basis(const Basis& basis, int qubits, double scale) {
  std::vector<Complex> all{scale};
  std::int64_t size = 1;
  for (; size < std::int64_t{1} << qubits; size *= 2) {  // Each further qubit is the lowest.
    std::vector<Complex> wider(all.size() * 16);
    const Shape extents{size * size, size, size};
    contract_again("pcr,qRC->pqcCrR",
                   {tensor::view(all.data(), extents), tensor::view(basis.data(), {4, 2, 2})},
                   tensor::view(wider.data(), {size * size, 4, size, 2, size, 2}));
    all = std::move(wider);
  }
  return tabulate({size * size, size * size},
                  [&](std::int64_t i) { return all[i].real() + all[i].imag(); });
}

// Those of one width are made once. The scale of the Paulis is split unevenly, to stay exact.
struct Bases {
  Array<double> paulis;
  Array<double> scaled_paulis;
  Array<double> probes;
};

const Bases& bases_of(int qubits) {
  static std::array<Bases, kMaxChannelQubits + 1> all;
  static std::array<std::once_flag, kMaxChannelQubits + 1> made;
  std::call_once(made[qubits], [&] {
    all[qubits] = {real_basis(kPaulis, qubits, 1),
                   real_basis(kPaulis, qubits, std::ldexp(1.0, -qubits)),
                   real_basis(kProbes, qubits, 1)};
  });
  return all[qubits];
}

// Each matrix between two bases, a few at a time, so that the halfway products stay in the cache.
Array<double> between(const char* equation, const Array<double>& left,
                      const ArrayView<double>& matrices, const Array<double>& right) {
  Array<double> result(matrices.shape);
  const std::int64_t order = matrices.shape.back();
  const std::int64_t count = result.size() / left.size();
  split(count, 4 * left.size(), [&](std::int64_t first, std::int64_t last) {
    const Shape part{last - first, order, order};
    contract_again(equation,
                   {tensor::view(left.data(), left.shape()),
                    tensor::view(matrices.data + first * left.size(), part),
                    tensor::view(right.data(), right.shape())},
                   tensor::view(&result[first * left.size()], part), {},
                   last - first == count ? 0 : 1);
  });
  return result;
}

constexpr const char* kIntoBasis = "pa,nab,qb->npq";
constexpr const char* kOutOfBasis = "pa,npq,qb->nab";

[[noreturn]] void refuse_map(const Shape& shape, std::int64_t index, double miss) {
  std::ostringstream text;
  text << element_place(without_last(shape, 2), index);
  if (std::isfinite(miss)) {
    text << "the map does not keep matrices Hermitian: it misses by " << miss
         << ", and the limit is " << kUnitaryTolerance << "; check the form and its convention";
  } else {
    text << "an entry is huge or not finite";
  }
  throw InputError(text.str());
}

// A map keeps matrices Hermitian if swapping rows for columns on both sides conjugates it.
Channel checked_map(const ArrayView<Complex>& all, int qubits) {
  const std::int64_t size = std::int64_t{1} << qubits;
  const std::int64_t order = size * size;
  const auto swapped = [&](std::int64_t i) { return (i & (size - 1)) << qubits | i >> qubits; };
  split(volume(all.shape) / (order * order), order * order,
        [&](std::int64_t first, std::int64_t last) {
          for (std::int64_t index = first; index < last; ++index) {
            const Complex* matrix = all.data + index * order * order;
            for (std::int64_t row = 0; row < order; ++row) {
              for (std::int64_t column = 0; row <= swapped(row) && column < order; ++column) {
                const Complex entry = matrix[row * order + column];
                const Complex miss =
                    std::conj(matrix[swapped(row) * order + swapped(column)]) - entry;
                if (miss == 0.0) continue;
                const double limit = kUnitaryTolerance * kUnitaryTolerance;
                const double squared = std::norm(miss);
                if (!std::isfinite(squared) || squared > limit * std::max(1.0, std::norm(entry))) {
                  refuse_map(all.shape, index, std::abs(miss));
                }
              }
            }
          }
        });
  return Channel(to_real_form(all, qubits));
}

}  // namespace

Channel from_superoperator(const ArrayView<Complex>& matrices) {
  const int qubits = width_of_matrices(matrices.shape, 4, "the superoperator");
  return checked_map(matrices, qubits);
}

Channel from_choi(const ArrayView<Complex>& matrices) {
  const int qubits = width_of_matrices(matrices.shape, 4, "the Choi matrix");
  const std::int64_t d = std::int64_t{1} << qubits;
  const Shape extents{volume(without_last(matrices.shape, 2)), d, d, d, d};
  Array<Complex> superoperators(matrices.shape);
  tensor::permute("ndbca->nabcd", tensor::view(matrices.data, extents),
                  tensor::view(superoperators.data(), extents));
  return checked_map(superoperators.view(), qubits);
}

Channel from_ptm(const ArrayView<double>& matrices) {
  const int qubits = width_of_matrices(matrices.shape, 4, "the Pauli transfer matrix");
  const double* end = matrices.data + volume(matrices.shape);
  const double* wrong =
      std::find_if_not(matrices.data, end, [](double x) { return std::isfinite(x); });
  if (wrong != end) refuse_map(matrices.shape, (wrong - matrices.data) >> (4 * qubits), *wrong);
  const Bases& bases = bases_of(qubits);
  return Channel(between(kOutOfBasis, bases.paulis, matrices, bases.scaled_paulis));
}

Array<Complex> to_superoperator(const Channel& channel) {
  return from_real_form(channel.real_form().view(), channel.num_qubits(),
                        ComplexForm::kSuperoperator);
}

Array<Complex> to_choi(const Channel& channel) {
  return from_real_form(channel.real_form().view(), channel.num_qubits(), ComplexForm::kChoi);
}

Array<double> to_ptm(const Channel& channel) {
  const Bases& bases = bases_of(channel.num_qubits());
  return between(kIntoBasis, bases.paulis, channel.real_form().view(), bases.scaled_paulis);
}

Array<double> outcome_probabilities(const Channel& channel) {
  const Array<double>& probes = bases_of(channel.num_qubits()).probes;
  return between(kIntoBasis, probes, channel.real_form().view(), probes);
}

}  // namespace qstride::channel
