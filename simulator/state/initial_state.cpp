#include "simulator/state/initial_state.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <sstream>
#include <string>
#include <utility>

#include "gates/errors.h"
#include "kernels/cpu/dot.h"
#include "kernels/cuda/gpu.h"
#include "simulator/state/array.h"
#include "simulator/state/npy_reader.h"
#include "simulator/state/pieces.h"
#include "simulator/state/spectrum.h"

namespace qstride {
namespace {

// The eigenvalues of a wider matrix take far longer than a run on it.
constexpr int kMostQubitsOfCheckedSpectrum = 8;

template <class... Parts>
[[noreturn]] void refuse_initial(const Parts&... parts) {
  std::ostringstream text;
  text << "the initial state ";
  (text << ... << parts);
  throw InputError(text.str());
}

int qubits_of_shape(const tensor::Extents& extents) {
  if ((extents.size() == 1 || (extents.size() == 2 && extents[0] == extents[1])) &&
      extents[0] > 1 && std::has_single_bit(static_cast<std::uint64_t>(extents[0]))) {
    return std::countr_zero(static_cast<std::uint64_t>(extents[0]));
  }
  std::string shape;
  for (const std::int64_t extent : extents) {
    shape += (shape.empty() ? "" : ", ") + std::to_string(extent);
  }
  refuse_initial(
      "has the shape (", shape, extents.size() == 1 ? ",)" : ")",
      ", but n qubits take a vector of 2^n amplitudes, or a density matrix of 2^n by 2^n");
}

double sum_of_squares(const tensor::ConstView& array, const Workplace& place,
                      const Progress& progress) {
  if (const auto precision = precision_of_packed(array.layout); precision && !place.on_gpu) {
    const tensor::Extents& extents = array.layout.extents;
    const std::int64_t count = extents[0] * (extents.size() == 2 ? extents[1] : 1);
    return kernels::cpu::weight(array.data, *precision, count, place.threads,
                                [&](double /*share*/) {
                                  if (progress) progress(0);
                                });
  }
  const WorkArray sum = WorkArray::zeros(place, {});
  tensor::View real_part = sum.view();
  real_part.layout.type = tensor::Type::kFloat64;
  for_row_pieces(array, place.piece_bits(), progress, [&](const auto& piece, std::int64_t) {
    tensor::reduce(array.layout.extents.size() == 1 ? "i->" : "ij->", piece, real_part,
                   {.unary = tensor::Unary::kAbs2}, place.adding_to(real_part));
  });
  return sum.numbers()[0].real();
}

// Returns the trace.
double check_density_matrix(const tensor::ConstView& matrix, double squares, const Workplace& place,
                            const Progress& progress) {
  // |M - M^H|^2 = 2 |M|^2 - 2 Re tr(M M)
  tensor::ConstView transpose = matrix;
  std::ranges::reverse(transpose.layout.strides);
  const WorkArray product = WorkArray::zeros(place, {});
  for_row_pieces(matrix, place.piece_bits(), progress, [&](const auto& piece, std::int64_t first) {
    tensor::contract("ij,ij->", {piece, rows_of(transpose, first, piece.layout.extents[0])},
                     product.view(), {}, place.adding_to(product.view()));
  });
  const double skew = std::sqrt(2 * std::abs(squares - product.numbers()[0].real()));
  if (skew > kNormTolerance * std::sqrt(std::max(squares, 1.0))) {
    refuse_initial("is a matrix that misses being Hermitian by ", skew, ", and the limit is ",
                   kNormTolerance);
  }

  const std::int64_t size = matrix.layout.extents[0];
  const WorkArray diagonal(place, tensor::Type::kComplex128, {size});
  tensor::permute("ii->i", matrix, diagonal.view(), tensor::Unary::kIdentity, place.call());
  double trace = 0;
  double least = 0;
  for (const std::complex<double> entry : diagonal.numbers()) {
    trace += entry.real();
    least = std::min(least, entry.real());
  }
  if (std::abs(trace - 1) > kNormTolerance) {
    refuse_initial("has the trace ", trace, ", which must be 1 to within ", kNormTolerance,
                   "; divide the matrix by it");
  }
  if (size <= 1 << kMostQubitsOfCheckedSpectrum) {
    const WorkArray whole(place, tensor::Type::kComplex128, {size, size});
    tensor::permute("ij->ij", matrix, whole.view(), tensor::Unary::kIdentity, place.call());
    least = std::ranges::min(eigenvalues(whole.numbers(), place.threads, progress));
  }
  if (least < -kNormTolerance || squares > trace * trace + 2 * kNormTolerance) {
    refuse_initial("is a matrix with a negative eigenvalue, which no density matrix has");
  }
  return trace;
}

}  // namespace

InitialState::InitialState(tensor::ConstView array, std::shared_ptr<const void> owner, int threads,
                           const Progress& progress)
    : array_(std::move(array)),
      owner_(std::move(owner)),
      num_qubits_(qubits_of_shape(array_.layout.extents)) {
  tensor::Layout& layout = array_.layout;
  if (layout.strides.empty()) {
    layout.strides =
        is_density_matrix() ? tensor::Extents{layout.extents[1], 1} : tensor::Extents{1};
  }
  if (on_gpu() && layout.device != kernels::cuda::card_number()) {
    refuse_initial("is on CUDA device ", layout.device, ", but states live on device ",
                   kernels::cuda::card_number(), "; move it, or set CUDA_VISIBLE_DEVICES");
  }
  if (on_gpu()) kernels::cuda::wait_for_all_streams();
  const Workplace place{on_gpu(), threads};
  weight_ = sum_of_squares(array_, place, progress);
  if (!std::isfinite(weight_)) refuse_initial("has an entry that is huge or not finite");
  if (is_density_matrix()) {
    weight_ = check_density_matrix(array_, weight_, place, progress);
  } else if (std::abs(weight_ - 1) > kNormTolerance) {
    refuse_initial("has the squared norm ", weight_, ", which must be 1 to within ", kNormTolerance,
                   "; divide the vector by its norm");
  }
}

InitialState InitialState::load(const std::filesystem::path& path, int threads,
                                const Progress& progress) {
  try {
    NpyArray array = read_npy(path);
    return InitialState(std::move(array.view), std::move(array.owner), threads, progress);
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
}

void InitialState::check_width(int circuit_qubits) const {
  if (circuit_qubits == num_qubits_) return;
  refuse_initial("has ", num_qubits_, num_qubits_ == 1 ? " qubit" : " qubits",
                 ", but the circuit has ", circuit_qubits);
}

}  // namespace qstride
