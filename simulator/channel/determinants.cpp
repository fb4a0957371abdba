#include "simulator/channel/determinants.h"

#include <cmath>
#include <limits>
#include <sstream>

#include "gates/errors.h"
#include "kernels/tensor/cpu/cpu.h"

namespace qstride::channel {

Determinants determinants_of(const ArrayView<double>& matrices, double* inverses) {
  const Shape batch = without_last(matrices.shape, 2);
  const std::int64_t count = volume(batch);
  const std::int64_t order = matrices.shape.back();
  Determinants result{Array<double>(batch), Array<double>(batch), Array<double>(batch)};
  // These arrays need none of tensor::slogdet()'s checks, which take as long as a small matrix.
  if (count > 0) {
    kernels::tensor::cpu::factor({.type = tensor::Type::kFloat64,
                                  .order = order,
                                  .batch = {{.extent = count, .strides = {order * order}}},
                                  .row_stride = order,
                                  .column_stride = 1,
                                  .matrices = matrices.data,
                                  .sign = result.sign.data(),
                                  .log_abs = result.log_abs.data(),
                                  .inverse = inverses,
                                  .condition = result.condition.data(),
                                  .execution = {}});
  }

  // What rounding leaves of a unitary's logarithm would be multiplied by 4^n in a wide circuit.
  const double rounding = 1e-15 * static_cast<double>(order);
  for (std::int64_t i = 0; i < count; ++i) {
    if (std::abs(result.log_abs[i]) < rounding) result.log_abs[i] = 0;
    if (result.condition[i] < kSingularCondition) continue;
    result.sign[i] = 0;
    result.log_abs[i] = -std::numeric_limits<double>::infinity();
  }
  return result;
}

void check_regular(const Determinants& determinants, const std::string& what) {
  const Array<double>& sign = determinants.sign;
  const std::int64_t index = std::find(sign.begin(), sign.end(), 0.0) - sign.begin();
  if (index == sign.size()) return;
  std::ostringstream text;
  text.precision(3);
  text << element_place(sign.shape(), index) << what << " has no inverse: its condition number is "
       << determinants.condition[index] << ", and must be below " << kSingularCondition;
  throw InputError(text.str());
}

}  // namespace qstride::channel
