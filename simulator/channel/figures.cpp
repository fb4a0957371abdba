#include "simulator/channel/figures.h"

#include <array>
#include <cmath>
#include <sstream>

#include "gates/errors.h"
#include "gates/spelling.h"
#include "simulator/channel/forms.h"
#include "simulator/channel/real_form.h"
#include "simulator/channel/recent_plans.h"
#include "simulator/channel/superoperator.h"

namespace qstride::channel {
namespace {

// Of the squared sizes of the numbers of each of a batch.
Array<double> sum_of_squares(const Shape& batch, const tensor::ConstView& matrices) {
  Array<double> sums(batch);
  tensor::reduce("nab->n", matrices, tensor::view(sums.data(), {sums.size()}),
                 {.unary = tensor::Unary::kAbs2});
  return sums;
}

tensor::ConstView flat(const Channel& channel) {
  return tensor::view(channel.real_form().data(),
                      {channel.count(), channel.order(), channel.order()});
}

// Of all channels, only a unitary one keeps the whole norm.
void check_target(const Channel& target, int qubits) {
  if (target.num_qubits() != qubits) {
    throw InputError("the target acts on " + count_of(target.num_qubits(), "qubit") +
                     ", but the channel on " + std::to_string(qubits));
  }
  const Array<double> norms = sum_of_squares(target.shape(), flat(target));
  const Array<bool> physical = is_cptp(target);
  for (std::int64_t i = 0; i < norms.size(); ++i) {
    const double share = norms[i] / static_cast<double>(target.order());
    if (physical[i] && std::abs(share - 1) <= kChannelTolerance) continue;
    throw InputError(element_place(target.shape(), i) + "the target must be unitary");
  }
}

// Zeroes all but the diagonals. Returns the first matrix that had more, or their number.
std::int64_t keep_diagonals(Array<double>& matrices) {
  const std::int64_t order = matrices.shape().back();
  const std::int64_t count = matrices.size() / (order * order);
  std::int64_t first = count;
  double* entry = matrices.data();
  for (std::int64_t index = 0; index < count; ++index) {
    for (std::int64_t row = 0; row < order; ++row) {
      for (std::int64_t column = 0; column < order; ++column, ++entry) {
        if (row == column) continue;
        if (std::abs(*entry) > kChannelTolerance) first = std::min(first, index);
        *entry = 0;
      }
    }
  }
  return first;
}

}  // namespace

Array<bool> is_tp(const Channel& channel, double tolerance) {
  const std::int64_t entries = channel.order() * channel.order();
  return tabulate(channel.shape(), [&](std::int64_t i) {
    return trace_error(&channel.real_form()[i * entries], channel.num_qubits()) <= tolerance;
  });
}

Array<bool> is_cptp(const Channel& channel, double tolerance) {
  const Array<bool> positive = is_cp(channel, tolerance);
  const Array<bool> preserving = is_tp(channel, tolerance);
  return tabulate(channel.shape(), [&](std::int64_t i) { return positive[i] && preserving[i]; });
}

Array<double> process_fidelity(const Channel& channel, const std::optional<Channel>& target) {
  Array<double> traces(common_shape(channel.shape(), target ? target->shape() : Shape{}));
  const tensor::View out = tensor::view(traces.data(), {traces.size()});
  if (target) {
    check_target(*target, channel.num_qubits());
    contract_again("nab,nab->n", {flat(*target), flat(channel)}, out);
  } else {
    contract_again("naa->n", {flat(channel)}, out);
  }
  const auto order = static_cast<double>(channel.order());
  return tabulate(traces.shape(), [&](std::int64_t i) { return traces[i] / order; });
}

Array<double> average_fidelity(const Channel& channel, const std::optional<Channel>& target) {
  const Array<double> process = process_fidelity(channel, target);
  const auto d = static_cast<double>(channel.dimension());
  return tabulate(process.shape(), [&](std::int64_t i) { return (d * process[i] + 1) / (d + 1); });
}

double unitarity(double log_abs, int num_qubits) {
  return std::exp(2 * log_abs / (std::ldexp(1.0, 2 * num_qubits) - 1));
}

Array<double> unitarity(const Channel& channel) {
  const Array<double>& logs = channel.slogdet().log_abs;
  return tabulate(logs.shape(),
                  [&](std::int64_t i) { return unitarity(logs[i], channel.num_qubits()); });
}

Array<double> frobenius_unitarity(const Channel& channel) {
  if (channel.count() == 0) return Array<double>(channel.shape());
  const Array<double> ptm = to_ptm(channel);
  const std::int64_t n = channel.order();
  const Array<double> sums = sum_of_squares(
      channel.shape(), tensor::view(&ptm[n + 1], {channel.count(), n - 1, n - 1}, {n * n, n, 1}));
  return tabulate(sums.shape(),
                  [&](std::int64_t i) { return sums[i] / static_cast<double>(n - 1); });
}

Array<bool> rules_out_markovian(const Channel& channel) {
  const Array<double>& sign = channel.slogdet().sign;
  return tabulate(sign.shape(), [&](std::int64_t i) { return sign[i] < 0; });
}

Array<double> non_markovianity(const Channel& evolution) {
  if (evolution.shape().empty()) {
    throw InputError("non_markovianity takes a batch of channels, whose last axis is time");
  }
  const Array<double>& logs = evolution.slogdet().log_abs;
  const std::int64_t times = evolution.shape().back();
  return tabulate(without_last(evolution.shape(), 1), [&](std::int64_t series) {
    double rises = 0;
    for (std::int64_t t = series * times + 1; t < (series + 1) * times; ++t) {
      if (logs[t] > logs[t - 1]) rises += std::exp(logs[t]) - std::exp(logs[t - 1]);
    }
    return rises;
  });
}

Channel twirled(const Channel& channel) {
  Array<double> ptm = to_ptm(channel);
  keep_diagonals(ptm);
  return from_ptm(ptm.view());
}

Cancellation cancellation(const Channel& channel) {
  Array<double> ptm = to_ptm(channel);
  if (const std::int64_t first = keep_diagonals(ptm); first < channel.count()) {
    throw InputError(element_place(channel.shape(), first) +
                     "this is no Pauli channel, so no sum of Paulis undoes it; twirl it first");
  }
  // The inverse is diagonal too. Each weight sums it, with a sign for each qubit's two Paulis.
  static constexpr std::array<double, 16> kCommutes{1, 1,  1, 1,  1, 1,  -1, -1,
                                                    1, -1, 1, -1, 1, -1, -1, 1};
  const std::int64_t order = channel.order();
  Array<double> inverse(ptm.shape());
  check_regular(determinants_of(ptm.view(), inverse.data()), "the channel");
  const int qubits = channel.num_qubits();
  const Shape digits = joined({channel.count()}, Shape(qubits, 4));
  tensor::Modes diagonal{kBatchMode};
  tensor::Modes output{kBatchMode};
  std::vector<tensor::Modes> inputs;
  for (int q = 0; q < qubits; ++q) {
    diagonal.push_back(q);
    output.push_back(qubits + q);
    inputs.push_back({q, qubits + q});
  }
  Shape strides{order * order};
  for (std::int64_t step = order / 4; step > 0; step /= 4) strides.push_back(step * (order + 1));
  std::vector operands(qubits, tensor::view(kCommutes.data(), {4, 4}));
  inputs.push_back(diagonal);
  operands.push_back(tensor::view(inverse.data(), digits, strides));

  Cancellation result{Array<double>(joined(channel.shape(), {order})),
                      Array<double>(channel.shape())};
  tensor::contract({inputs, output}, operands, tensor::view(result.weights.data(), digits), {},
                   {.scales = {.alpha = 1 / static_cast<double>(order)}});
  tensor::reduce("np->n", tensor::view(result.weights.data(), {channel.count(), order}),
                 tensor::view(result.overhead.data(), {channel.count()}),
                 {.unary = tensor::Unary::kAbs});
  return result;
}

}  // namespace qstride::channel
