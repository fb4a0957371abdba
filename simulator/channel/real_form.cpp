// The four parts of an entry's index are a and b, the output's column and row, and c and d, the
// input's.
#include "simulator/channel/real_form.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

namespace qstride::channel {
namespace {

// With the size of a part as a constant, the loops of a narrow channel are unrolled.
template <class Work>
void with_size(int qubits, const Work& work) {
  if (qubits == 1) return work(std::integral_constant<std::int64_t, 2>{});
  work(std::int64_t{1} << qubits);
}

}  // namespace

void to_real_form(const Complex* superoperators, int qubits, std::int64_t count, double* out) {
  with_size(qubits, [&](auto size) {
    const std::int64_t order = size * size;
    const Complex* row = superoperators;
    for (std::int64_t i = 0; i < count * order; ++i, row += order, out += order) {
      for (std::int64_t c = 0; c < size; ++c) {
        for (std::int64_t d = 0; d < size; ++d) {
          out[c * size + d] = row[c * size + d].real() + row[d * size + c].imag();
        }
      }
    }
  });
}

void from_real_form(const double* matrices, int qubits, std::int64_t count, ComplexForm form,
                    Complex* out) {
  with_size(qubits, [&](auto size) {
    const std::int64_t order = size * size;
    // In the Choi matrix, a and d change places.
    const std::int64_t a_stride = form == ComplexForm::kChoi ? 1 : order * size;
    const std::int64_t d_stride = order * size / a_stride;
    for (std::int64_t i = 0; i < count; ++i, matrices += order * order, out += order * order) {
      for (std::int64_t a = 0; a < size; ++a) {
        for (std::int64_t b = 0; b < size; ++b) {
          const double* row = matrices + (a * size + b) * order;
          const double* image = matrices + (b * size + a) * order;
          for (std::int64_t c = 0; c < size; ++c) {
            for (std::int64_t d = 0; d < size; ++d) {
              out[a * a_stride + b * order + c * size + d * d_stride] = {
                  (row[c * size + d] + image[d * size + c]) / 2,
                  (row[d * size + c] - image[c * size + d]) / 2};
            }
          }
        }
      }
    }
  });
}

Array<double> to_real_form(const ArrayView<Complex>& superoperators, int qubits) {
  Array<double> all(superoperators.shape);
  const std::int64_t each = std::int64_t{1} << (4 * qubits);
  split(all.size() / each, each, [&](std::int64_t first, std::int64_t last) {
    to_real_form(superoperators.data + first * each, qubits, last - first, &all[first * each]);
  });
  return all;
}

Array<Complex> from_real_form(const ArrayView<double>& matrices, int qubits, ComplexForm form) {
  Array<Complex> all(matrices.shape);
  const std::int64_t each = std::int64_t{1} << (4 * qubits);
  split(all.size() / each, each, [&](std::int64_t first, std::int64_t last) {
    from_real_form(matrices.data + first * each, qubits, last - first, form, &all[first * each]);
  });
  return all;
}

double trace_error(const double* matrix, int qubits) {
  const std::int64_t size = std::int64_t{1} << qubits;
  const std::int64_t order = size * size;
  double worst = 0;
  for (std::int64_t c = 0; c < size; ++c) {
    for (std::int64_t d = 0; d < size; ++d) {
      double error = c == d ? -1 : 0;
      for (std::int64_t row = 0; row < order; row += size + 1) {
        error += matrix[row * order + c * size + d];
      }
      if (std::isnan(error)) return error;
      worst = std::max(worst, std::abs(error));
    }
  }
  return worst;
}

}  // namespace qstride::channel
