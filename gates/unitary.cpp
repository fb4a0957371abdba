#include "gates/unitary.h"

#include <Eigen/Core>
#include <cmath>
#include <cstddef>
#include <sstream>

#include "gates/errors.h"

namespace qstride {
namespace {

constexpr double kRounding = 1e-14;

// The lower triangle of U^H U - I; the rest is zero.
Eigen::MatrixXcd gram_error(const Eigen::Map<Eigen::MatrixXcd>& u) {
  Eigen::MatrixXcd error = -Eigen::MatrixXcd::Identity(u.cols(), u.cols());
  error.selfadjointView<Eigen::Lower>().rankUpdate(u.adjoint());
  return error;
}

// Makes the columns orthonormal. A message starts with `fault`, and gives the error after `miss`.
void orthonormalize(Eigen::Map<Eigen::MatrixXcd> u, const std::string& fault, const char* miss) {
  Eigen::MatrixXcd error = gram_error(u);
  const double worst = std::sqrt(error.cwiseAbs2().maxCoeff<Eigen::PropagateNaN>());
  if (!std::isfinite(worst)) throw InputError(fault + ": an entry is huge or not finite");
  if (worst > kUnitaryTolerance) {
    std::ostringstream text;
    text << fault << ": " << miss << " by " << worst << ", and the limit is " << kUnitaryTolerance
         << "; check it, or give more digits";
    throw InputError(text.str());
  }
  if (worst <= kRounding) return;

  // Newton-Schulz steps towards the polar factor. Each squares the error, and keeps the zeros of a
  // block or permutation structure exact.
  while (true) {
    const Eigen::MatrixXcd full = error.selfadjointView<Eigen::Lower>();
    u -= 0.5 * (u * full).eval();
    if (full.squaredNorm() < kRounding / 10) return;
    error = gram_error(u);
  }
}

}  // namespace

void make_unitary(std::span<Complex> square_matrix) {
  // Eigen reads the transpose, whose nearest unitary is the transpose of the one wanted.
  const Eigen::Index size = std::lround(std::sqrt(square_matrix.size()));
  orthonormalize({square_matrix.data(), size, size}, "the matrix is not unitary",
                 "its rows miss being orthonormal");
}

void make_complete(KrausSet& matrices) {
  // Stacked on top of each other, the matrices of a complete set have orthonormal columns.
  const Eigen::Index size = std::lround(std::sqrt(matrices.at(0).size()));
  const Eigen::Index rows = size * std::ssize(matrices);
  std::vector<Complex> stack(rows * size);
  const auto entry = [&](Eigen::Index i) -> Complex& {
    return matrices[i % rows / size][i % size * size + i / rows];
  };
  for (Eigen::Index i = 0; i < rows * size; ++i) stack[i] = entry(i);
  orthonormalize({stack.data(), rows, size}, "the Kraus set is not complete",
                 "the sum of K^H K misses the identity");
  for (Eigen::Index i = 0; i < rows * size; ++i) entry(i) = stack[i];
}

void make_unit_modulus(std::span<Complex> entries) {
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const double error = std::abs(std::norm(entries[i]) - 1);
    if (std::isnan(error) || error > kUnitaryTolerance) {
      std::ostringstream text;
      text << "the diagonal is not unitary: entry " << i << " has the squared modulus "
           << std::norm(entries[i]) << ", which must be 1 to within " << kUnitaryTolerance;
      throw InputError(text.str());
    }
    if (error > kRounding) entries[i] /= std::abs(entries[i]);
  }
}

}  // namespace qstride
