#include "gates/power.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "gates/errors.h"

namespace qstride {
namespace {

// An eigenvalue of -1 must not fall on either side of the cut by rounding.
constexpr double kNearTheCut = 1e-9;

// Eigen reads the transpose, so a row of the matrix is a column here.
Eigen::Map<Eigen::MatrixXcd> transposed(std::span<Complex> matrix) {
  const Eigen::Index size = std::lround(std::sqrt(matrix.size()));
  return {matrix.data(), size, size};
}

}  // namespace

void multiply_from_left(const Action& action, std::span<Complex> matrix) {
  auto rows = transposed(matrix);
  std::vector<Eigen::Index> offsets{0};
  for (const int target : action.targets) {
    const std::size_t half = offsets.size();
    for (std::size_t i = 0; i < half; ++i) offsets.push_back(offsets[i] | 1 << target);
  }
  const auto count = std::ssize(offsets);
  Eigen::MatrixXcd old(rows.rows(), count);
  for (Eigen::Index base = 0; base < rows.cols(); ++base) {
    const auto holds = [&](Control control) {
      return ((base >> control.qubit & 1) != 0) == control.value;
    };
    if ((base & offsets.back()) != 0 || !std::ranges::all_of(action.controls, holds)) continue;
    for (Eigen::Index i = 0; i < count; ++i) old.col(i) = rows.col(base | offsets[i]);
    for (Eigen::Index i = 0; i < count; ++i) {
      auto row = rows.col(base | offsets[i]);
      if (action.kind == Action::Kind::kDiagonal) {
        row *= action.numbers[i];
      } else {
        row =
            old.lazyProduct(Eigen::Map<const Eigen::VectorXcd>(&action.numbers[i * count], count));
      }
    }
  }
}

// The Schur form of a unitary is diagonal, with a unitary basis even where eigenvalues repeat.
void raise_unitary(std::span<Complex> matrix, double exponent) {
  auto u = transposed(matrix);
  const Eigen::ComplexSchur<Eigen::MatrixXcd> schur(u);
  if (schur.info() != Eigen::Success) throw InputError("the gate's eigenvalues cannot be found");
  Eigen::MatrixXcd scaled = schur.matrixU();
  for (Eigen::Index i = 0; i < u.cols(); ++i) {
    const double phase = std::arg(schur.matrixT()(i, i));
    const double turn =
        exponent * (phase < kNearTheCut - std::numbers::pi ? phase + 2 * std::numbers::pi : phase);
    scaled.col(i) *= Complex(std::cos(turn), std::sin(turn));
  }
  u = scaled.lazyProduct(schur.matrixU().adjoint());
}

}  // namespace qstride
