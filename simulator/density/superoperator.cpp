#include "simulator/density/superoperator.h"

#include <bit>

#include "simulator/channel/superoperator.h"

namespace qstride::density {
namespace {

// The dense product for all 4^k Pauli strings has 64^k terms, a second's work at five qubits.
constexpr int kMostDensePauliQubits = 3;

// A string moves entry (r, c) to (r ^ x, c ^ x), with the sign of z on r ^ c.
void add_paulis(const KrausForm& form, Superoperator& sum) {
  const std::size_t entries = std::size_t{1} << (2 * sum.qubits);
  for (std::size_t p = 0; p < form.paulis.size(); ++p) {
    const std::size_t x = form.paulis[p].x | form.paulis[p].x << sum.qubits;
    const std::size_t z = form.paulis[p].z | form.paulis[p].z << sum.qubits;
    for (std::size_t entry = 0; entry < entries; ++entry) {
      sum.matrix[(entry ^ x) * entries + entry] +=
          std::popcount(entry & z) % 2 == 0 ? form.weights[p] : -form.weights[p];
    }
  }
}

}  // namespace

Superoperator superoperator(const KrausChannel& source) {
  const KrausForm& form = source.form();
  const int qubits = source.num_qubits();
  Superoperator result{qubits, std::vector<Complex>(std::size_t{1} << (4 * qubits))};
  if (form.kind == KrausForm::Kind::kPauli && qubits > kMostDensePauliQubits) {
    add_paulis(form, result);
  } else {
    channel::build_superoperators([&](std::int64_t /*index*/) { return form.kraus; }, qubits, 1,
                                  result.matrix.data());
  }
  return result;
}

Superoperator compose(const Superoperator& first, const Superoperator& second,
                      std::span<const int> places) {
  Superoperator result{first.qubits, std::vector<Complex>(first.matrix.size())};
  channel::compose_superoperators({first.matrix.data(), first.qubits},
                                  {second.matrix.data(), second.qubits}, places,
                                  result.matrix.data());
  return result;
}

}  // namespace qstride::density
