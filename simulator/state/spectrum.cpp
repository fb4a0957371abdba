#include "simulator/state/spectrum.h"

#include <Eigen/Eigenvalues>
#include <stdexcept>

#include "kernels/cpu/tridiagonal.h"

namespace qstride {

std::vector<double> eigenvalues(std::span<const std::complex<double>> matrix, int threads,
                                const std::function<void(double)>& poll) {
  const auto [diagonal, beside] = kernels::cpu::tridiagonalise(matrix, threads, poll);
  using Vector = Eigen::Map<const Eigen::VectorXd>;
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(Vector(diagonal.data(), std::ssize(diagonal)),
                                Vector(beside.data(), std::ssize(beside)), Eigen::EigenvaluesOnly);
  if (solver.info() != Eigen::Success) throw std::runtime_error("eigenvalues did not converge");
  return {solver.eigenvalues().begin(), solver.eigenvalues().end()};
}

}  // namespace qstride
