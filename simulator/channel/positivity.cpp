// What takes the spectrum of the Choi matrix: the test of complete positivity, and Kraus sets.
#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <cmath>
#include <sstream>

#include "gates/errors.h"
#include "simulator/channel/figures.h"
#include "simulator/channel/forms.h"
#include "simulator/channel/real_form.h"

namespace qstride::channel {
namespace {

// Eigen reads the transpose, which is the conjugate.
Eigen::Map<Eigen::MatrixXcd> conjugate_of(Array<Complex>& chois, std::int64_t index) {
  const std::int64_t order = chois.shape().back();
  return {&chois[index * order * order], order, order};
}

}  // namespace

Array<bool> is_cp(const Channel& channel, double tolerance) {
  const std::int64_t order = channel.order();
  Array<bool> result(channel.shape());
  split(result.size(), order * order * order, [&](std::int64_t first, std::int64_t last) {
    Eigen::MatrixXcd choi(order, order);  // Its conjugate, which has the same spectrum.
    for (std::int64_t i = first; i < last; ++i) {
      from_real_form(&channel.real_form()[i * order * order], channel.num_qubits(), 1,
                     ComplexForm::kChoi, choi.data());
      choi.diagonal().array() += tolerance;
      const Eigen::LLT<Eigen::Ref<Eigen::MatrixXcd>> cholesky(choi);
      result[i] = cholesky.info() == Eigen::Success && choi.diagonal().allFinite();
    }
  });
  return result;
}

Array<Complex> to_kraus(const Channel& channel) {
  // Each Choi matrix gives way to its Kraus set.
  Array<Complex> sets = to_choi(channel);
  const std::int64_t size = channel.dimension();
  const std::int64_t order = channel.order();
  std::vector<std::int64_t> ranks(channel.count());
  split(channel.count(), 16 * order * order * order, [&](std::int64_t first, std::int64_t last) {
    Eigen::MatrixXcd choi(order, order);
    Eigen::SelfAdjointEigenSolver<Eigen::MatrixXcd> solver(order);
    for (std::int64_t i = first; i < last; ++i) {
      choi = conjugate_of(sets, i);
      const Eigen::VectorXd& values = solver.compute(choi).eigenvalues();  // Ascending.
      if (solver.info() != Eigen::Success || values[0] < -kChannelTolerance) {
        std::ostringstream text;
        text << element_place(channel.shape(), i)
             << "the map is not completely positive, so it has no Kraus set: its Choi matrix has "
                "the eigenvalue "
             << values[0];
        throw InputError(text.str());
      }
      conjugate_of(sets, i).setZero();
      const double rounding = 1e-15 * std::sqrt(size) * values[order - 1];
      for (std::int64_t k = order - 1; k >= 0 && values[k] > rounding; --k) {
        const auto vector = solver.eigenvectors().col(k);
        // The phase is free. It makes the first of the largest entries positive.
        const double largest = vector.cwiseAbs2().maxCoeff();
        std::int64_t pivot = 0;
        while (std::norm(vector[pivot]) < 0.999 * largest) ++pivot;
        const Complex scale = vector[pivot] * std::sqrt(values[k] / std::norm(vector[pivot]));
        Complex* matrix = &sets[(i * order + ranks[i]++) * order];
        for (std::int64_t j = 0; j < order; ++j) {
          matrix[j % size * size + j / size] = scale * std::conj(vector[j]);
        }
      }
    }
  });
  std::int64_t rank = 1;
  for (const std::int64_t each : ranks) rank = std::max(rank, each);
  Array<Complex> result(joined(channel.shape(), {rank, size, size}));
  for (std::int64_t i = 0; i < channel.count(); ++i) {
    std::copy_n(&sets[i * order * order], rank * order, &result[i * rank * order]);
  }
  return result;
}

}  // namespace qstride::channel
