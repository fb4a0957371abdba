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
  Eigen::MatrixXcd error = -Eigen::MatrixXcd::Identity(u.rows(), u.cols());
  error.selfadjointView<Eigen::Lower>().rankUpdate(u.adjoint());
  return error;
}

}  // namespace

void make_unitary(std::span<Complex> square_matrix) {
  // Eigen reads the transpose, whose nearest unitary is the transpose of the one wanted.
  const Eigen::Index size = std::lround(std::sqrt(square_matrix.size()));
  Eigen::Map<Eigen::MatrixXcd> u(square_matrix.data(), size, size);
  Eigen::MatrixXcd error = gram_error(u);
  const double worst = std::sqrt(error.cwiseAbs2().maxCoeff<Eigen::PropagateNaN>());
  if (!std::isfinite(worst))
    throw InputError("the matrix is not unitary: an entry is huge or not finite");
  if (worst > kUnitaryTolerance) {
    std::ostringstream text;
    text << "the matrix is not unitary: its rows miss being orthonormal by " << worst
         << ", and the limit is " << kUnitaryTolerance << "; check it, or give more digits";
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
