// Channels from Kraus sets: those of the table, of circuits, and of arrays.
#include <algorithm>

#include "circuits/noise/model.h"
#include "circuits/rules.h"
#include "gates/spelling.h"
#include "gates/unitary.h"
#include "simulator/channel/forms.h"
#include "simulator/channel/real_form.h"
#include "simulator/channel/superoperator.h"

namespace qstride::channel {
namespace {

template <class Work>
auto for_element(const Shape& batch, std::int64_t index, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(element_place(batch, index) + error.what());
  }
}

// Each thread takes a few channels at a time, so that their superoperators stay in its cache.
// build(first, last, out, threads) writes those, and finish(index, matrix) may change a real form.
template <class Build, class Finish>
Channel from_parts(const Shape& batch, int qubits, const Build& build, const Finish& finish) {
  const std::int64_t order = std::int64_t{1} << (2 * qubits);
  const std::int64_t each = order * order;
  Array<double> all(joined(batch, {order, order}));
  const std::int64_t count = volume(batch);
  split(count, 8 * each, [&](std::int64_t first, std::int64_t last) {
    Array<Complex> part({(last - first) * each});
    build(first, last, part.data(), last - first == count ? 0 : 1);
    to_real_form(part.data(), qubits, last - first, &all[first * each]);
    for (std::int64_t i = first; i < last; ++i) finish(i, &all[i * each]);
  });
  return Channel(std::move(all));
}

// set_of(index, room) may keep arguments in `room` from one call to the next.
template <class SetOf>
Channel from_sets(const Shape& batch, int qubits, const SetOf& set_of) {
  const auto build = [&](std::int64_t first, std::int64_t last, Complex* out, int threads) {
    ChannelArguments room;
    const auto one = [&](std::int64_t i) {
      return for_element(batch, first + i, [&] { return set_of(first + i, room); });
    };
    build_superoperators(one, qubits, last - first, out, threads);
  };
  return from_parts(batch, qubits, build, [](std::int64_t /*index*/, double* /*matrix*/) {});
}

// Only a set whose channel loses trace goes through `repair`, which may refuse it.
Channel from_stack(const Complex* kraus, const Shape& batch, std::int64_t rank, int qubits,
                   void (*repair)(KrausSet&)) {
  constexpr double kExact = 1e-14;
  const std::int64_t order = std::int64_t{1} << (2 * qubits);
  const auto build = [&](std::int64_t first, std::int64_t last, Complex* out, int threads) {
    build_superoperators(kraus + first * rank * order, qubits, last - first, rank, out, threads);
  };
  return from_parts(batch, qubits, build, [&](std::int64_t index, double* matrix) {
    if (trace_error(matrix, qubits) <= kExact) return;
    KrausSet set;
    for (std::int64_t k = index * rank; k < (index + 1) * rank; ++k) {
      set.emplace_back(kraus + k * order, kraus + (k + 1) * order);
    }
    for_element(batch, index, [&] { repair(set); });
    Array<Complex> repaired({order, order});
    build_superoperators([&](std::int64_t /*index*/) { return set; }, qubits, 1, repaired.data(),
                         1);
    to_real_form(repaired.data(), qubits, 1, matrix);
  });
}

}  // namespace

Channel from_spec(ChannelSpec spec) {
  const std::vector<double> params = spec.params;
  return from_spec(std::move(spec), {params.data(), {std::ssize(params)}});
}

Channel from_spec(ChannelSpec spec, const ArrayView<double>& params) {
  if (params.shape.empty()) throw InputError("the parameters must have the shape (..., count)");
  const ChannelType& type = channel_named(spec.gate);
  const Shape batch = without_last(params.shape, 1);
  const std::int64_t each = params.shape.back();
  try {
    // The first element shows what is wrong with all of them, and gives the width.
    const std::size_t width = spec.paulis.empty() ? spec.qubits.size() : spec.paulis[0].size();
    ChannelArguments shared{std::max(static_cast<int>(width), 1)};
    if (volume(batch) > 0) {
      spec.params.assign(params.data, params.data + each);
      for_element(batch, 0, [&] { shared = gate_error(spec).channel->arguments(); });
    }
    check_count("the number of qubits", shared.num_qubits, 1, type.max_qubits);
    return from_sets(batch, shared.num_qubits, [&](std::int64_t i, ChannelArguments& arguments) {
      arguments = shared;
      std::copy_n(params.data + i * each, each, arguments.params.begin());
      if (!type.params.empty()) check_params(type.params, arguments.params);
      type.check(arguments);
      return type.make(arguments);
    });
  } catch (const InputError& error) {
    throw InputError(std::string(type.name) + ": " + error.what());
  }
}

Channel from_channels(std::span<const KrausChannel* const> channels, int num_qubits) {
  check_count("the number of qubits", num_qubits, 1, kMaxChannelQubits);
  return from_sets({std::ssize(channels)}, num_qubits, [&](std::int64_t i, auto& /*room*/) {
    const KrausChannel& channel = *channels[i];
    check_count("the number of qubits", channel.num_qubits(), num_qubits, num_qubits);
    return channel.type().make(channel.arguments());
  });
}

Channel from_kraus(const ArrayView<Complex>& sets) {
  const int qubits = width_of_matrices(sets.shape, 2, "the Kraus set", 1);
  const std::int64_t rank = sets.shape[sets.shape.size() - 3];
  if (rank == 0) throw InputError("a Kraus set has at least 1 matrix");
  return from_stack(sets.data, without_last(sets.shape, 3), rank, qubits, make_complete);
}

Channel from_unitary(const ArrayView<Complex>& matrices) {
  const int qubits = width_of_matrices(matrices.shape, 2, "the unitary");
  return from_stack(matrices.data, without_last(matrices.shape, 2), 1, qubits,
                    [](KrausSet& set) { make_unitary(set[0]); });
}

ChannelSpec to_spec(const Channel& channel, std::vector<int> qubits) {
  if (!channel.shape().empty()) {
    throw InputError("this is a batch of the shape " + shape_text(channel.shape()) +
                     "; a circuit or a noise model takes one channel");
  }
  if (!qubits.empty() && std::ssize(qubits) != channel.num_qubits()) {
    throw InputError("the channel acts on " + count_of(channel.num_qubits(), "qubit") +
                     ", but is given " + std::to_string(qubits.size()));
  }
  const Array<Complex> kraus = to_kraus(channel);
  ChannelSpec spec{"kraus", std::move(qubits)};
  for (const Complex* next = kraus.begin(); next != kraus.end(); next += channel.order()) {
    spec.matrices.emplace_back(next, next + channel.order());
  }
  make_complete(spec.matrices);
  return spec;
}

}  // namespace qstride::channel
