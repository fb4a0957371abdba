#include "simulator/density/superoperator.h"

#include "simulator/channel/superoperator.h"

namespace qstride::density {

Superoperator superoperator(const KrausSet& kraus, int qubits) {
  Superoperator result{qubits, std::vector<Complex>(kraus[0].size() * kraus[0].size())};
  channel::build_superoperators([&](std::int64_t /*index*/) { return kraus; }, qubits, 1,
                                result.matrix.data());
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
