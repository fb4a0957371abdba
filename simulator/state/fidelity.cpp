#include "simulator/state/fidelity.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "simulator/readout.h"
#include "simulator/state/array.h"
#include "simulator/state/spectrum.h"

namespace qstride {
namespace {

// Cholesky's factor with pivots: as many vectors l as the rank, with matrix = the sum of l l^H.
std::vector<Complex> root_vectors(std::span<const Complex> matrix, std::int64_t size,
                                  double rounding, const Workplace& place,
                                  const Progress& progress) {
  std::vector<double> left(size);
  for (std::int64_t i = 0; i < size; ++i) left[i] = matrix[i * size + i].real();
  const double least = rounding * std::ranges::max(left);
  std::vector<Complex> vectors;
  std::vector<Complex> explained(size);
  for (std::int64_t rank = 0; rank < size; ++rank) {
    if (progress) progress(0);
    const auto pivot = std::ranges::max_element(left) - left.begin();
    if (left[pivot] <= least) break;
    if (rank > 0) {
      tensor::contract("ki,k->i",
                       {tensor::view(vectors.data(), {rank, size}),
                        tensor::view(vectors.data() + pivot, {rank}, {size})},
                       tensor::view(explained.data(), {size}), {.conjugate = {false, true}},
                       place.call());
    }
    const double scale = 1 / std::sqrt(left[pivot]);
    for (std::int64_t i = 0; i < size; ++i) {
      vectors.push_back((std::conj(matrix[pivot * size + i]) - explained[i]) * scale);
      left[i] -= std::norm(vectors.back());
    }
  }
  return vectors;
}

}  // namespace

// With a = L L^H and b = M M^H, the trace is the sum of the singular values of B = M^H L. Those are
// the positive eigenvalues of [[0, B^H], [B, 0]], which loses no digits to a root.
double uhlmann_fidelity(std::span<const Complex> a, std::span<const Complex> b, double rounding,
                        int threads, const Progress& progress) {
  const Workplace host{.threads = threads};
  const std::int64_t size = std::lround(std::sqrt(a.size()));
  const std::vector<Complex> of_a = root_vectors(a, size, rounding, host, progress);
  const std::vector<Complex> of_b = root_vectors(b, size, rounding, host, progress);
  const std::int64_t columns = std::ssize(of_a) / size;
  const std::int64_t rows = std::ssize(of_b) / size;
  const std::int64_t both = rows + columns;
  require_host_memory("the fidelity", 1.5 * sizeof(Complex) * static_cast<double>(both * both));
  std::vector<Complex> lower(both * both);
  tensor::contract(
      "ri,ci->rc",
      {tensor::view(of_b.data(), {rows, size}), tensor::view(of_a.data(), {columns, size})},
      tensor::view(&lower[columns * both], {rows, columns}, {both, 1}),
      {.conjugate = {true, false}}, host.call());
  double trace = 0;
  for (const double value : eigenvalues(lower, threads, progress)) trace += std::abs(value) / 2;
  return trace * trace;
}

}  // namespace qstride
