#include "simulator/density/superoperator.h"

#include <cstdint>
#include <numeric>

#include "simulator/tensor/operations.h"

namespace qstride::density {

Superoperator superoperator(const KrausSet& kraus, int qubits) {
  const std::int64_t size = std::int64_t{1} << qubits;
  std::vector<Complex> stack;
  for (const auto& matrix : kraus) stack.insert(stack.end(), matrix.begin(), matrix.end());
  const tensor::ConstView all = tensor::view(stack.data(), {std::ssize(kraus), size, size});
  Superoperator result{qubits, std::vector<Complex>(kraus[0].size() * kraus[0].size())};
  tensor::contract("kac,kbd->abcd", {all, all},
                   tensor::view(result.matrix.data(), {size, size, size, size}),
                   {.conjugate = {true, false}});
  return result;
}

// Each bit of a row's index is a mode, numbered by its place. The highest comes first.
Superoperator compose(const Superoperator& first, const Superoperator& second,
                      std::span<const int> places) {
  const int bits = 2 * first.qubits;
  const int column = 2 * bits;
  tensor::Modes earlier(bits);
  std::iota(earlier.rbegin(), earlier.rend(), 0);
  earlier.push_back(column);
  tensor::Modes output = earlier;
  tensor::Modes later;
  tensor::Modes summed;
  for (const int side : {first.qubits, 0}) {
    for (std::size_t i = places.size(); i-- > 0;) {
      summed.push_back(side + places[i]);
      later.push_back(output[bits - 1 - summed.back()] += bits);
    }
  }
  later.insert(later.end(), summed.begin(), summed.end());

  tensor::Extents extents(bits, 2);
  extents.push_back(std::int64_t{1} << bits);
  Superoperator result{first.qubits, std::vector<Complex>(first.matrix.size())};
  tensor::contract({{later, earlier}, output},
                   {tensor::view(second.matrix.data(), tensor::Extents(later.size(), 2)),
                    tensor::view(first.matrix.data(), extents)},
                   tensor::view(result.matrix.data(), extents));
  return result;
}

}  // namespace qstride::density
