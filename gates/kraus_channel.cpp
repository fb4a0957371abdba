#include "gates/kraus_channel.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>

namespace qstride {
namespace {

// Of a number in a complete set, whose squares sum to about 1: what rounding leaves of a zero.
constexpr double kRoundedZero = 4e-16;
constexpr double kNoWeight = 1e-28;

double squared_norm(const std::vector<Complex>& numbers) {
  return std::transform_reduce(numbers.begin(), numbers.end(), 0.0, std::plus{},
                               [](Complex each) { return std::norm(each); });
}

bool is_rounded_zero(Complex number) { return std::norm(number) < kRoundedZero * kRoundedZero; }

// Calls visit(p, i, entry) for each entry i that is not zero in the matrix of each Pauli string p,
// where p = x + (z << qubits).
template <class Visit>
void for_each_pauli_entry(int qubits, const Visit& visit) {
  const std::uint32_t size = 1U << qubits;
  for (std::uint32_t p = 0; p < size * size; ++p) {
    const PauliMasks masks{p % size, p / size};
    for (std::uint32_t column = 0; column < size; ++column) {
      visit(p, (column ^ masks.x) * size + column, pauli_entry(masks.x, masks.z, column));
    }
  }
}

KrausSet to_pauli_basis(const KrausSet& kraus, int qubits) {
  KrausSet rows;
  const double share = std::ldexp(1.0, -qubits);
  for (const std::vector<Complex>& matrix : kraus) {
    std::vector<Complex>& terms = rows.emplace_back(matrix.size());
    for_each_pauli_entry(qubits, [&](std::size_t p, std::size_t i, Complex entry) {
      if (matrix[i] != 0.0) terms[p] += share * std::conj(entry) * matrix[i];
    });
  }
  return rows;
}

std::vector<Complex> from_pauli_basis(const std::vector<Complex>& terms, int qubits) {
  std::vector<Complex> matrix(terms.size());
  for_each_pauli_entry(qubits, [&](std::size_t p, std::size_t i, Complex entry) {
    if (terms[p] != 0.0) matrix[i] += entry * terms[p];
  });
  std::ranges::replace_if(matrix, is_rounded_zero, 0.0);
  return matrix;
}

// As triangular() below, for rows of one term each, where it would weigh all columns for each row.
KrausSet gathered_terms(const KrausSet& rows) {
  std::vector<std::pair<double, std::size_t>> order(rows[0].size());
  for (std::size_t c = 0; c < order.size(); ++c) order[c].second = c;
  for (const auto& row : rows) {
    for (std::size_t c = 0; c < order.size(); ++c) order[c].first -= std::norm(row[c]);
  }
  std::ranges::sort(order);
  KrausSet result;
  for (const auto& [negated, column] : order) {
    if (-negated < kNoWeight) break;
    result.emplace_back(order.size())[column] = std::sqrt(-negated);
  }
  return result;
}

// The R of rows = Q R, by Gram-Schmidt on the heaviest column that is left. As the columns of Q are
// orthonormal, R gives the same channel, and rows that share no column are never mixed.
KrausSet triangular(KrausSet rows) {
  const auto has_one_term = [](const std::vector<Complex>& row) {
    return std::ranges::count_if(row, is_rounded_zero) + 1 >= std::ssize(row);
  };
  if (std::ranges::all_of(rows, has_one_term)) return gathered_terms(rows);
  const std::size_t columns = rows[0].size();
  KrausSet result;
  std::vector<double> weights(columns);
  while (result.size() < std::min(rows.size(), columns)) {
    std::ranges::fill(weights, 0);
    for (const auto& row : rows) {
      for (std::size_t c = 0; c < columns; ++c) weights[c] += std::norm(row[c]);
    }
    const std::size_t pivot = std::ranges::max_element(weights) - weights.begin();
    if (weights[pivot] < kNoWeight) break;
    const double length = std::sqrt(weights[pivot]);
    auto& made = result.emplace_back(columns);
    for (const auto& row : rows) {
      const Complex q = std::conj(row[pivot]) / length;
      for (std::size_t c = 0; q != 0.0 && c < columns; ++c) made[c] += q * row[c];
    }
    for (auto& row : rows) {
      const Complex q = row[pivot] / length;
      for (std::size_t c = 0; q != 0.0 && c < columns; ++c) row[c] -= q * made[c];
      row[pivot] = 0;
    }
    std::ranges::replace_if(made, is_rounded_zero, 0.0);
  }
  return result;
}

bool is_scaled_unitary(const std::vector<Complex>& matrix, std::size_t size) {
  const double weight = squared_norm(matrix) / static_cast<double>(size);
  for (std::size_t a = 0; a < size; ++a) {
    for (std::size_t b = 0; b <= a; ++b) {
      Complex product = a == b ? -weight : 0;
      for (std::size_t i = 0; i < size; ++i) {
        product += matrix[a * size + i] * std::conj(matrix[b * size + i]);
      }
      if (std::abs(product) > 1e-14 * std::sqrt(weight)) return false;
    }
  }
  return true;
}

}  // namespace

KrausSet reduced(const KrausSet& kraus, int qubits) {
  KrausSet rows = triangular(to_pauli_basis(kraus, qubits));
  for (auto& row : rows) row = from_pauli_basis(row, qubits);
  return rows;
}

KrausForm sampling_form(const KrausSet& kraus, int qubits) {
  const std::uint32_t size = 1U << qubits;
  const auto is_term = [](Complex term) { return term != 0.0; };
  const auto is_pauli = [&](const auto& row) { return std::ranges::count_if(row, is_term) == 1; };
  const auto is_unitary = [&](const auto& matrix) { return is_scaled_unitary(matrix, size); };

  KrausSet given = to_pauli_basis(kraus, qubits);
  KrausSet rows = triangular(given);
  KrausForm form;
  if (std::ranges::all_of(rows, is_pauli)) {
    form.kind = KrausForm::Kind::kPauli;
  } else if (std::ranges::all_of(kraus, is_unitary)) {
    form.kind = KrausForm::Kind::kUnitary;
    rows = std::move(given);
  }
  std::vector<std::pair<double, std::size_t>> order;
  for (std::size_t i = 0; i < rows.size(); ++i) order.emplace_back(-squared_norm(rows[i]), i);
  std::ranges::sort(order);
  for (const auto& [negated, i] : order) {
    if (-negated < kNoWeight) break;
    form.weights.push_back(-negated);
    form.kraus.push_back(from_pauli_basis(rows[i], qubits));
    if (form.kind != KrausForm::Kind::kPauli) continue;
    const auto p =
        static_cast<std::uint32_t>(std::ranges::find_if(rows[i], is_term) - rows[i].begin());
    form.paulis.push_back({p % size, p / size});
  }
  if (form.kind == KrausForm::Kind::kGeneral && std::ranges::all_of(form.kraus, is_unitary)) {
    form.kind = KrausForm::Kind::kUnitary;
  }
  return form;
}

const KrausForm& KrausChannel::form() const {
  std::call_once(once_, [this] { form_ = sampling_form(type_.make(arguments_), num_qubits()); });
  return form_;
}

}  // namespace qstride
