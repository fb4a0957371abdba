#include "circuits/rules.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <locale>
#include <string>
#include <utility>

#include "circuits/circuit.h"
#include "gates/spelling.h"

namespace qstride {
namespace {

using Payload = Gate::Payload;

void check_width(const Gate& gate, std::size_t width) {
  if (gate.payload == Payload::kNone) {
    const auto wanted = static_cast<std::size_t>(gate.num_qubits());
    if (width == wanted) return;
    throw InputError("takes " + count_of(wanted, "qubit") + ", but got " + std::to_string(width) +
                     (width > wanted ? R"(; write one op for each use, and put further )"
                                       R"(controls in "controls")"
                                     : ""));
  }
  check_some_qubits(width);
  if (gate.payload != Payload::kPauli && width > kMaxMatrixQubits) {
    throw InputError("acts on " + count_of(width, "qubit") + ", and the limit is " +
                     std::to_string(kMaxMatrixQubits) + R"(; split it, or use "controls")");
  }
}

void check_control_values(const GateSpec& spec) {
  if (!spec.control_values.empty() && spec.control_values.size() != spec.controls.size()) {
    throw InputError("has " + count_of(spec.controls.size(), "control") + " but " +
                     count_of(spec.control_values.size(), "control value") +
                     "; give one value for each control");
  }
  for (const int value : spec.control_values) {
    if (value != 0 && value != 1) {
      throw InputError("a control value is " + std::to_string(value) + ", but must be 0 or 1");
    }
  }
}

void check_payload(const Gate& gate, const GateSpec& spec) {
  const std::size_t width = spec.qubits.size();
  const auto check = [&](Payload payload, std::string_view key, std::size_t size) {
    if (gate.payload != payload) {
      if (size != 0) throw InputError("takes no " + quote(key) + "; remove it");
      return;
    }
    const bool letters = payload == Payload::kPauli;
    const std::size_t index_bits = payload == Payload::kMatrix ? 2 * width : width;
    const std::size_t wanted = letters ? width : std::size_t{1} << index_bits;
    if (size == wanted) return;
    throw InputError("on " + count_of(width, "qubit") + ", " + quote(key) + " must hold " +
                     count_of(wanted, letters ? "letter" : "number") + ", but holds " +
                     std::to_string(size));
  };
  if (spec.pauli.find_first_not_of("IXYZixyz") != std::string::npos) {
    throw InputError("the Pauli string is " + quote(spec.pauli) +
                     ", but may hold only I, X, Y and Z");
  }
  check(Payload::kPauli, "pauli", spec.pauli.size());
  check(Payload::kMatrix, "matrix", spec.matrix.size());
  check(Payload::kEntries, "entries", spec.entries.size());
}

bool is_utf8(std::string_view text) {
  const std::u8string bytes(text.begin(), text.end());
  std::mbstate_t state{};
  const auto& decoder =
      std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic());
  return decoder.length(state, bytes.data(), bytes.data() + bytes.size(), bytes.size()) ==
         std::ssize(bytes);
}

}  // namespace

// A backquote would end the name in an expression's text.
bool is_name(std::string_view text) {
  const auto is_barred = [](unsigned char c) { return c < ' ' || c == '`'; };
  return !text.empty() && std::ranges::none_of(text, is_barred) && is_utf8(text);
}

void check_name(std::string_view name) {
  if (is_name(name)) return;
  throw InputError(quote(name) +
                   " is no name: a name is UTF-8 text, without ` or a control character");
}

std::string op_place(std::size_t index, std::string_view name) {
  const std::string quoted = quote(name);
  const std::string label = name.empty() ? "" : " (" + quoted.substr(1, quoted.size() - 2) + ")";
  return "ops[" + std::to_string(index) + "]" + label + ": ";
}

void check_count(const std::string& name, int count, int least, int most) {
  if (count >= least && count <= most) return;
  throw InputError(name + " is " + std::to_string(count) + ", but must be from " +
                   std::to_string(least) + " to " + std::to_string(most));
}

void check_some_qubits(std::size_t count) {
  if (count == 0) throw InputError("takes at least 1 qubit, but got none");
}

void check_params(std::span<const std::string_view> names, std::span<const double> params) {
  if (params.size() != names.size()) {
    const std::string list = names.empty() ? "" : " (" + join(names) + ")";
    throw InputError("takes " + count_of(names.size(), "parameter") + list + ", but got " +
                     std::to_string(params.size()));
  }
  for (std::size_t i = 0; i < params.size(); ++i) {
    if (!std::isfinite(params[i])) {
      throw InputError(std::string(names[i]) + " is " + std::to_string(params[i]) +
                       ", but must be finite");
    }
  }
}

void check_sizes(int num_qubits, int num_clbits) {
  check_count("num_qubits", num_qubits, 1, kMaxCircuitQubits);
  check_count("num_clbits", num_clbits, 0, kMaxClbits);
}

void check_indices(std::string_view noun, int count, std::span<const int> first,
                   std::span<const int> second) {
  // Most ops have one or two.
  const auto fits = [&](int index) { return index >= 0 && index < count; };
  if (second.empty() && first.size() == 1 && fits(first[0])) return;
  if (second.empty() && first.size() == 2 && fits(first[0]) && fits(first[1]) &&
      first[0] != first[1]) {
    return;
  }
  thread_local std::vector<int> sorted;
  sorted.assign(first.begin(), first.end());
  sorted.insert(sorted.end(), second.begin(), second.end());
  if (sorted.empty()) return;
  std::ranges::sort(sorted);
  const auto name = [&](int index) { return std::string(noun) + " " + std::to_string(index); };
  if (sorted.front() < 0 || sorted.back() >= count) {
    throw InputError(name(sorted.front() < 0 ? sorted.front() : sorted.back()) +
                     " is out of range: there " + (count == 1 ? "is " : "are ") +
                     count_of(count, noun) + ", numbered from 0");
  }
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    throw InputError(name(*twice) + " appears twice, but an op may use it only once");
  }
}

void check_arguments(const Gate& gate, const GateSpec& spec) {
  check_width(gate, spec.qubits.size());
  check_params(gate.params, spec.params);
  check_control_values(spec);
  check_payload(gate, spec);
}

const ChannelType& channel_named(std::string_view name) {
  if (const ChannelType* type = find_channel(name)) return *type;
  std::vector<std::string_view> names;
  for (const ChannelType& type : channel_table()) names.push_back(type.name);
  throw InputError(unknown_name("channel", name, names));
}

std::shared_ptr<const KrausChannel> make_channel(ChannelSpec spec) {
  using Takes = ChannelType::Payload;
  const ChannelType& type = channel_named(spec.gate);
  const auto width = static_cast<int>(spec.qubits.size());
  check_count("the number of qubits", width, 1, type.max_qubits);
  if (type.payload != Takes::kPaulis) {
    check_params(type.params, spec.params);
    if (!spec.paulis.empty()) throw InputError(R"(takes no "paulis"; remove it)");
  }
  if (type.payload != Takes::kMatrix && type.payload != Takes::kMatrices &&
      !spec.matrices.empty()) {
    throw InputError(R"(takes no "matrices"; remove it)");
  }
  ChannelArguments arguments{width, std::move(spec.params), std::move(spec.matrices),
                             std::move(spec.paulis)};
  type.check(arguments);
  return std::make_shared<const KrausChannel>(type, std::move(arguments));
}

double seconds_in(DelayOp::Unit unit) {
  return std::array{0.0, 1.0, 1e-3, 1e-6, 1e-9, 1e-12}.at(static_cast<int>(unit));
}

DelayOp::Unit time_unit_named(std::string_view name) {
  const auto* found = std::ranges::find(kTimeUnits, name == "µs" || name == "μs" ? "us" : name);
  if (found == kTimeUnits.end()) throw InputError(unknown_name("unit", name, kTimeUnits));
  return static_cast<DelayOp::Unit>(found - kTimeUnits.begin());
}

}  // namespace qstride
