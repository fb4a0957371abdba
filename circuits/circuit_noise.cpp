// The circuit's channels, readout errors, delays and labels.
#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "circuits/circuit.h"
#include "circuits/rules.h"
#include "gates/spelling.h"

namespace qstride {
namespace {

std::size_t hash_of(const KrausChannel& channel) {
  std::size_t hash = std::hash<std::string_view>{}(channel.type().name) + channel.num_qubits();
  const auto mix = [&](double number) { hash = hash * 31 + std::hash<double>{}(number); };
  const ChannelArguments& arguments = channel.arguments();
  std::ranges::for_each(arguments.params, mix);
  for (const std::string& pauli : arguments.paulis)
    hash = hash * 31 + std::hash<std::string>{}(pauli);
  for (const auto& matrix : arguments.matrices) {
    for (const Complex entry : matrix) mix(entry.real() + 0.3 * entry.imag());
  }
  return hash;
}

}  // namespace

Circuit& Circuit::channel(ChannelSpec spec) {
  add({}, [&](std::string_view& name) {
    name = channel_named(spec.gate).name;
    check_qubits(spec.qubits);
    std::vector<int> qubits = spec.qubits;
    const std::shared_ptr<const KrausChannel> made = make_channel(std::move(spec));
    const std::size_t hash = hash_of(*made);
    auto [known, end] = channels_.equal_range(hash);
    known = std::find_if(known, end, [&](const auto& each) {
      return &each.second->type() == &made->type() && each.second->arguments() == made->arguments();
    });
    if (known == end) known = channels_.emplace(hash, made);
    return ChannelOp{known->second, std::move(qubits)};
  });
  return *this;
}

Circuit& Circuit::readout_error(ReadoutErrorOp op) {
  add("readout_error", [&](std::string_view /*name*/) {
    if (op.error->num_bits() != std::ssize(op.clbits)) {
      throw InputError("the matrix is for " + count_of(op.error->num_bits(), "bit") +
                       R"(, but "clbits" has )" + std::to_string(op.clbits.size()));
    }
    check_bits(op.clbits, op.variable);
    return op;
  });
  note_bits(op.clbits, op.variable);
  return *this;
}

Circuit& Circuit::delay(DelayOp op) {
  add("delay", [&](std::string_view /*name*/) {
    check_qubits(op.qubits);
    if (op.duration && !(std::isfinite(*op.duration) && *op.duration >= 0)) {
      throw InputError("the duration is " + to_string(*op.duration) +
                       ", but must be finite and not negative");
    }
    return std::move(op);
  });
  return *this;
}

Circuit& Circuit::label(std::string_view name, std::span<const int> qubits, std::size_t span) {
  check_qubits(qubits);
  if (span > ops_.size()) {
    throw InputError("the label spans " + count_of(span, "op") + ", but follows only " +
                     std::to_string(ops_.size()));
  }
  if (labels_.qubits_.size() + labels_.labels_.size() > kMaxLabelQubits) {
    throw InputError("the labels of a circuit name at most " + count_of(kMaxLabelQubits, "qubit"));
  }
  auto known = labels_.name_indices_.find(name);
  if (known == labels_.name_indices_.end()) {
    check_name(name);
    known = labels_.name_indices_.emplace(name, labels_.names_.size()).first;
    labels_.names_.emplace_back(name);
  }
  labels_.qubits_.insert(labels_.qubits_.end(), qubits.begin(), qubits.end());
  const auto end = static_cast<std::uint32_t>(ops_.size());
  labels_.labels_.push_back({end - static_cast<std::uint32_t>(span), end, known->second,
                             static_cast<std::uint32_t>(labels_.qubits_.size())});
  return *this;
}

}  // namespace qstride
