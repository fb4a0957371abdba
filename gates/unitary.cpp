#include "gates/unitary.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <sstream>

#include "gates/errors.h"
#include "gates/large_matrix.h"
#include "kernels/cpu/pages.h"
#include "kernels/random.h"

namespace qstride {
namespace {

using Columns = Eigen::Map<Eigen::MatrixXcd>;

constexpr double kRounding = 1e-14;

// Whether its products repay their planning.
bool is_large(const Columns& u) { return u.cols() >= 8 && u.size() * u.cols() >= 1 << 12; }

template <class Matrix>
MatrixView view_of(Matrix& matrix) {
  return {matrix.data(), tensor::Type::kComplex128, matrix.rows(), matrix.cols()};
}

// U^H U - I.
struct GramError {
  explicit GramError(Columns& u) : matrix(u.cols(), u.cols()) {
    if (is_large(u)) {
      kernels::cpu::ask_for_huge_pages(matrix.data(), matrix.size() * sizeof(Complex));
      multiply_by_adjoint(view_of(matrix), view_of(u));
    } else {
      matrix.noalias() = u.adjoint() * u;
    }
    for (Eigen::Index j = 0; j < u.cols(); ++j) {
      matrix(j, j) = matrix(j, j).real() - 1;
      double column = 0;
      for (const Complex entry : matrix.col(j)) {
        largest_square = std::max(largest_square, Eigen::numext::abs2(entry));
        column += Eigen::numext::abs2(entry);
      }
      largest_column = std::max(largest_column, column);
      sum_of_squares += column;
    }
  }

  Eigen::MatrixXcd matrix;
  double largest_square = 0;
  double largest_column = 0;  // Of the squared norms. No entry of its square is larger.
  double sum_of_squares = 0;
};

// U -= U E / 2, a Newton-Schulz step towards the polar factor. It squares the error, and keeps the
// zeros of a block or permutation structure exact.
void take_step(Columns& u, GramError& error) {
  if (!is_large(u)) {
    u -= 0.5 * (u * error.matrix).eval();
    return;
  }
  // Where the columns of E are about 1e-7 long or less, as for a matrix that was rounded to floats,
  // floats give U E to the rounding of U. The scale keeps tiny entries from becoming subnormal.
  const bool slight = error.sum_of_squares <= kRounding * static_cast<double>(u.cols());
  const tensor::Type type = slight ? tensor::Type::kComplex64 : tensor::Type::kComplex128;
  constexpr double kScale = 0x1p60;
  const LargeMatrix left(type, u.rows(), u.cols());
  const LargeMatrix right(type, u.cols(), u.cols());
  const LargeMatrix product(type, u.rows(), u.cols());
  scale_matrix(left.view(), kScale, view_of(u));
  scale_matrix(right.view(), kScale, view_of(error.matrix));
  multiply_matrices(product.view(), left.view(), right.view());
  scale_matrix(view_of(u), -0.5 / (kScale * kScale), product.view(), /*add=*/true);
}

// Whether U^H U leaves a few vectors of random phases as they are, which takes n^2 operations where
// U^H U itself takes n^3. They move by about the norm of each row of the error, which no entry
// exceeds. So an entry of 1e-10 goes unseen with a chance below 1e-12.
bool passes_probes(Columns& u) {
  constexpr Eigen::Index kFewestColumns = 64;
  constexpr Eigen::Index kProbes = 4;
  constexpr double kProbeRounding = 1e-13;
  if (u.cols() < kFewestColumns || std::abs(u.col(0).squaredNorm() - 1) > kProbeRounding)
    return false;
  Eigen::MatrixXcd probes(u.cols(), kProbes);
  for (Eigen::Index i = 0; i < probes.size(); ++i) {
    // With a fixed seed, a matrix always gets the same verdict.
    probes(i) = std::polar(1.0, 2 * std::numbers::pi * kernels::uniform(0, i));
  }
  Eigen::MatrixXcd images(u.rows(), kProbes);
  Eigen::MatrixXcd returns(u.cols(), kProbes);
  multiply_matrices(view_of(images), view_of(u), view_of(probes));
  multiply_matrices(view_of(returns), view_of(u).adjoint(), view_of(images));
  return (returns - probes).cwiseAbs2().maxCoeff<Eigen::PropagateNaN>() <=
         kProbeRounding * kProbeRounding;
}

// Makes the columns orthonormal. A message starts with `fault`, and gives the error after `miss`.
void orthonormalize(Columns u, const std::string& fault, const char* miss) {
  if (passes_probes(u)) return;
  GramError error(u);
  if (!std::isfinite(error.sum_of_squares)) {
    throw InputError(fault + ": an entry is huge or not finite");
  }
  const double worst = std::sqrt(error.largest_square);
  if (worst > kUnitaryTolerance) {
    std::ostringstream text;
    text << fault << ": " << miss << " by " << worst << ", and the limit is " << kUnitaryTolerance
         << "; check it, or give more digits";
    throw InputError(text.str());
  }
  if (worst <= kRounding) return;
  while (true) {
    take_step(u, error);
    if (error.largest_column < kRounding / 4 || passes_probes(u)) return;
    error = GramError(u);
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
