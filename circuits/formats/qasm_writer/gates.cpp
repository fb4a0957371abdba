#include "circuits/formats/qasm_writer/gates.h"

#include <algorithm>
#include <set>

#include "circuits/classical/value.h"
#include "circuits/formats/qasm_writer/synthesis.h"
#include "gates/spelling.h"

namespace qstride::formats {
namespace {

using Texts = std::map<std::string_view, std::string_view>;

// Tools agree on the matrices of these, global phase included.
bool is_standard(std::string_view name) {
  static const std::set<std::string_view> names{
      "id", "x",  "y",  "z",  "h",  "s",  "sdg", "t",   "tdg", "sx",   "rx",  "ry",   "rz",
      "p",  "cx", "cy", "cz", "ch", "cp", "crx", "cry", "crz", "swap", "ccx", "cswap"};
  return names.contains(name);
}

// What a gate does to its targets. One with angles must be here or have a definition.
const Texts& cores() {
  static const Texts texts{
      {"u", "U"},   {"u3", "U"},     {"cu3", "U"},         {"u1", "p"},         {"cu1", "p"},
      {"cs", "s"},  {"csdg", "sdg"}, {"csx", "sx"},        {"ccz", "z"},        {"c3x", "x"},
      {"c4x", "x"}, {"c3sx", "sx"},  {"gphase", "gphase"}, {"sxdg", "inv @ sx"}};
  return texts;
}

// Qiskit's importer binds a definition's angles in alphabetical order.
const Texts& bodies() {
  // clang-format off
  static const Texts texts{
      {"r", "(a, b) i { U(a, b - pi / 2, pi / 2 - b) i; }"},
      {"u2", "(a, b) i { U(pi / 2, a, b) i; }"},
      {"cu", "(a, b, c, d) i, j { p(d) i; ctrl @ U(a, b, c) i, j; }"},
      {"iswap", " i, j { s i; s j; cz i, j; swap i, j; }"},
      {"dcx", " i, j { cx i, j; cx j, i; }"},
      {"ecr", " i, j { s i; sx j; cx i, j; x i; gphase(-pi / 4); }"},
      {"rxx", "(a) i, j { cx i, j; rx(a) i; cx i, j; }"},
      {"ryy", "(a) i, j { cy i, j; ry(a) i; cy i, j; }"},
      {"rzz", "(a) i, j { cx i, j; rz(a) j; cx i, j; }"},
      {"rzx", "(a) i, j { cz i, j; rx(a) j; cz i, j; }"},
      {"xx_plus_yy", "(a, b) i, j { p(b) i; cx i, j; crx(a) j, i; cx i, j; p(-b) i; }"},
      {"xx_minus_yy", "(a, b) i, j { p(-b) i; cx i, j; x j; crx(a) j, i; x j; cx i, j; p(b) i; }"},
      {"fsim", "(a, b) i, j { cx i, j; crx(2 * a) j, i; cx i, j; cp(-b) i, j; }"}};
  // clang-format on
  return texts;
}

// The definition of a name that stdgates.inc has would clash with it.
std::string defined_name(std::string_view name) {
  return std::string(name) + (name == "u2" || name == "cu" ? "_gate" : "");
}

}  // namespace

std::vector<std::string> angle_texts(const std::vector<double>& angles) {
  std::vector<std::string> texts;
  texts.reserve(angles.size());
  for (const double angle : angles) texts.push_back(to_string(Value(angle)));
  return texts;
}

std::string qubit_list(const std::vector<int>& qubits) {
  std::string text;
  for (const int qubit : qubits) {
    text.append(text.empty() ? "q[" : ", q[").append(std::to_string(qubit)).append("]");
  }
  return text;
}

void GateWriter::write(const GateOp& op, const std::vector<std::string>& angles) {
  const Gate& gate = op.gate();
  Action action;
  describe(op, action);
  const std::vector<Control> extra(action.controls.begin() + gate.num_controls,
                                   action.controls.end());
  if (is_standard(gate.name) && (extra.empty() || gate.num_controls == 0)) {
    if (gate.name != "id" || extra.empty()) call(gate.name, angles, op.spec().qubits, extra);
  } else if (is_standard(gate.name)) {
    call(gate.name.substr(gate.num_controls), angles, action.targets, action.controls);
  } else if (const auto core = cores().find(gate.name); core != cores().end()) {
    call(core->second, angles, action.targets, action.controls);
  } else if (const auto body = bodies().find(gate.name); body != bodies().end()) {
    defined_.insert(*body);
    call(defined_name(gate.name), angles, op.spec().qubits, extra);
  } else if (action.kind == Action::Kind::kPauli) {
    pauli_rotation(action, angles[0]);
  } else {
    for (const GateSpec& part : synthesize(action)) {
      std::vector<Control> controls = action.controls;
      for (std::size_t i = 0; i < part.controls.size(); ++i) {
        controls.push_back({part.controls[i], part.control_values[i] == 1});
      }
      call(cores().at(part.gate), angle_texts(part.params), part.qubits, controls);
    }
  }
}

std::string GateWriter::definitions() const {
  std::string text;
  for (const auto& [name, body] : defined_) {
    text.append("gate ").append(defined_name(name)).append(body).append("\n");
  }
  return text;
}

void GateWriter::call(std::string_view name, const std::vector<std::string>& angles,
                      const std::vector<int>& targets, std::vector<Control> controls) const {
  std::ranges::stable_sort(controls, {}, &Control::value);
  std::size_t num_closed = std::ranges::count(controls, true, &Control::value);
  const std::size_t num_open = controls.size() - num_closed;
  if (name == "gphase" && num_closed > 0) {  // The last control becomes the target.
    name = "p";
    --num_closed;
  }
  const auto modifier = [](const std::string& word, std::size_t count) {
    return count == 0 ? "" : word + (count == 1 ? "" : '(' + std::to_string(count) + ')') + " @ ";
  };
  std::string text = modifier("negctrl", num_open) + modifier("ctrl", num_closed).append(name);
  if (!angles.empty()) {
    text += '(' + join(std::vector<std::string_view>(angles.begin(), angles.end())) + ')';
  }
  std::vector<int> qubits;
  qubits.reserve(controls.size() + targets.size());
  for (const Control& control : controls) qubits.push_back(control.qubit);
  qubits.insert(qubits.end(), targets.begin(), targets.end());
  sink_(text + (qubits.empty() ? "" : " ") + qubit_list(qubits) + ';');
}

// Turns each letter into Z, and gathers the parity on one qubit. Only the turn needs the controls.
void GateWriter::pauli_rotation(const Action& action, const std::string& angle) const {
  const std::size_t pivot = action.pauli.find_first_not_of('I');
  if (pivot == std::string_view::npos) {
    return call("gphase", {"-0.5 * (" + angle + ')'}, {}, action.controls);
  }
  const auto change_basis = [&](const char* turn) {
    for (std::size_t i = 0; i < action.targets.size(); ++i) {
      if (action.pauli[i] == 'X') call("h", {}, {action.targets[i]}, {});
      if (action.pauli[i] == 'Y') call("rx", {turn}, {action.targets[i]}, {});
    }
  };
  const auto gather = [&] {
    for (std::size_t i = pivot + 1; i < action.targets.size(); ++i) {
      if (action.pauli[i] != 'I') call("cx", {}, {action.targets[i], action.targets[pivot]}, {});
    }
  };
  change_basis("pi / 2");
  gather();
  call("rz", {angle}, {action.targets[pivot]}, action.controls);
  gather();
  change_basis("-pi / 2");
}

}  // namespace qstride::formats
