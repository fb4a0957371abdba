#include "gates/table.h"

#include <string>
#include <unordered_map>

#include "gates/channels.h"
#include "gates/errors.h"
#include "gates/matrices.h"
#include "gates/spelling.h"

namespace qstride {
namespace {

std::vector<Gate> make_table() {
  namespace m = matrices;
  using enum Action::Kind;
  using Payload = Gate::Payload;
  // clang-format off
  return {
    // name, controls, targets, angles, kind, numbers, summary, aliases, payload
    {"id", 0, 1, {}, kDiagonal, m::id, "Identity", {"i"}},
    {"x", 0, 1, {}, kMatrix, m::x, "Pauli X", {"not"}},
    {"y", 0, 1, {}, kMatrix, m::y, "Pauli Y"},
    {"z", 0, 1, {}, kDiagonal, m::z, "Pauli Z"},
    {"h", 0, 1, {}, kMatrix, m::h, "Hadamard", {"hadamard"}},
    {"s", 0, 1, {}, kDiagonal, m::s, "Square root of Z"},
    {"sdg", 0, 1, {}, kDiagonal, m::sdg, "Inverse of s", {"sdag"}},
    {"t", 0, 1, {}, kDiagonal, m::t, "Fourth root of Z"},
    {"tdg", 0, 1, {}, kDiagonal, m::tdg, "Inverse of t", {"tdag"}},
    {"sx", 0, 1, {}, kMatrix, m::sx, "Square root of X"},
    {"sxdg", 0, 1, {}, kMatrix, m::sxdg, "Inverse of sx"},
    {"rx", 0, 1, {"theta"}, kMatrix, m::rx, "exp(-i theta X / 2)"},
    {"ry", 0, 1, {"theta"}, kMatrix, m::ry, "exp(-i theta Y / 2)"},
    {"rz", 0, 1, {"phi"}, kDiagonal, m::rz, "exp(-i phi Z / 2)"},
    {"r", 0, 1, {"theta", "phi"}, kMatrix, m::r, "exp(-i theta (X cos phi + Y sin phi) / 2)"},
    {"p", 0, 1, {"theta"}, kDiagonal, m::p, "diag(1, exp(i theta))", {"phase"}},
    {"u", 0, 1, {"theta", "phi", "lam"}, kMatrix, m::u, "p(phi) ry(theta) p(lam), as a product"},
    {"u1", 0, 1, {"theta"}, kDiagonal, m::p, "The same as p"},
    {"u2", 0, 1, {"phi", "lam"}, kMatrix, m::u2, "u(pi / 2, phi, lam)"},
    {"u3", 0, 1, {"theta", "phi", "lam"}, kMatrix, m::u, "The same as u"},

    {"cx", 1, 1, {}, kMatrix, m::x, "Controlled x", {"cnot"}},
    {"cy", 1, 1, {}, kMatrix, m::y, "Controlled y"},
    {"cz", 1, 1, {}, kDiagonal, m::z, "Controlled z"},
    {"ch", 1, 1, {}, kMatrix, m::h, "Controlled h"},
    {"cs", 1, 1, {}, kDiagonal, m::s, "Controlled s"},
    {"csdg", 1, 1, {}, kDiagonal, m::sdg, "Controlled sdg"},
    {"csx", 1, 1, {}, kMatrix, m::sx, "Controlled sx"},
    {"crx", 1, 1, {"theta"}, kMatrix, m::rx, "Controlled rx"},
    {"cry", 1, 1, {"theta"}, kMatrix, m::ry, "Controlled ry"},
    {"crz", 1, 1, {"theta"}, kDiagonal, m::rz, "Controlled rz"},
    {"cp", 1, 1, {"theta"}, kDiagonal, m::p, "Controlled p", {"cphase"}},
    {"cu", 1, 1, {"theta", "phi", "lam", "gamma"}, kMatrix, m::phased_u,
     "Controlled exp(i gamma) u(theta, phi, lam)"},
    {"cu1", 1, 1, {"theta"}, kDiagonal, m::p, "The same as cp"},
    {"cu3", 1, 1, {"theta", "phi", "lam"}, kMatrix, m::u, "Controlled u"},

    {"swap", 0, 2, {}, kMatrix, m::swap, "Exchanges two qubits"},
    {"iswap", 0, 2, {}, kMatrix, m::iswap, "swap, with a factor i on 01 and 10"},
    {"dcx", 0, 2, {}, kMatrix, m::dcx, "cx from the first qubit, then cx from the second"},
    {"ecr", 0, 2, {}, kMatrix, m::ecr, "Echoed cross-resonance"},
    {"rxx", 0, 2, {"theta"}, kMatrix, m::rxx, "exp(-i theta XX / 2)"},
    {"ryy", 0, 2, {"theta"}, kMatrix, m::ryy, "exp(-i theta YY / 2)"},
    {"rzz", 0, 2, {"theta"}, kDiagonal, m::rzz, "exp(-i theta ZZ / 2)"},
    {"rzx", 0, 2, {"theta"}, kMatrix, m::rzx, "exp(-i theta ZX / 2), with Z on the first qubit"},
    {"xx_plus_yy", 0, 2, {"theta", "beta"}, kMatrix, m::xx_plus_yy,
     "Rotates between 01 and 10, with the phase beta"},
    {"xx_minus_yy", 0, 2, {"theta", "beta"}, kMatrix, m::xx_minus_yy,
     "Rotates between 00 and 11, with the phase beta"},
    {"fsim", 0, 2, {"theta", "phi"}, kMatrix, m::fsim,
     "exp(-i theta (XX + YY) / 2), with a factor exp(-i phi) on 11"},

    {"ccx", 2, 1, {}, kMatrix, m::x, "x with two controls", {"toffoli", "ccnot"}},
    {"ccz", 2, 1, {}, kDiagonal, m::z, "z with two controls"},
    {"cswap", 1, 2, {}, kMatrix, m::swap, "Controlled swap", {"fredkin"}},
    {"rccx", 1, 2, {}, kMatrix, m::rccx_core, "ccx up to relative phases"},
    {"c3x", 3, 1, {}, kMatrix, m::x, "x with three controls"},
    {"c3sx", 3, 1, {}, kMatrix, m::sx, "sx with three controls", {"c3sqrtx"}},
    {"rcccx", 2, 2, {}, kMatrix, m::rcccx_core, "c3x up to relative phases", {"rc3x"}},
    {"c4x", 4, 1, {}, kMatrix, m::x, "x with four controls"},

    {"gphase", 0, 0, {"theta"}, kDiagonal, m::gphase, "Multiplies the state by exp(i theta)",
     {"global_phase"}},
    {"pauli_rot", 0, 0, {"theta"}, kPauli, nullptr, "exp(-i theta P / 2) for a Pauli string P", {},
     Payload::kPauli},
    {"diagonal", 0, 0, {}, kDiagonal, nullptr, "Any diagonal unitary", {}, Payload::kEntries},
    {"unitary", 0, 0, {}, kMatrix, nullptr, "Any unitary matrix", {}, Payload::kMatrix},
  };
  // clang-format on
}

std::unordered_map<std::string_view, const Gate*> make_index() {
  std::unordered_map<std::string_view, const Gate*> index;
  for (const Gate& gate : gate_table()) {
    index.emplace(gate.name, &gate);
    for (const std::string_view alias : gate.aliases) index.emplace(alias, &gate);
  }
  return index;
}

[[noreturn]] void refuse(std::string_view name) {
  const std::string lower = lower_case(name);
  if (lower == "reset" || find_channel(name) != nullptr) {
    throw InputError(quote(name) + " is not unitary, so it cannot stand for a gate");
  }
  if (lower.starts_with("mc")) {
    throw InputError("unknown gate " + quote(name) +
                     R"(; for many controls, give any gate (such as "x") a list of "controls")");
  }
  std::vector<std::string_view> names{"measure", "barrier", "reset", "delay", "readout_error"};
  for (const ChannelType& channel : channel_table()) names.push_back(channel.name);
  for (const Gate& gate : gate_table()) {
    names.push_back(gate.name);
    names.insert(names.end(), gate.aliases.begin(), gate.aliases.end());
  }
  throw InputError(unknown_name("gate", name, names));
}

}  // namespace

std::span<const Gate> gate_table() {
  static const std::vector<Gate> table = make_table();
  return table;
}

const Gate* gate_or_null(std::string_view name) {
  static const auto index = make_index();
  auto found = index.find(name);
  if (found == index.end()) found = index.find(lower_case(name));
  return found != index.end() ? found->second : nullptr;
}

const Gate& find_gate(std::string_view name) {
  const Gate* gate = gate_or_null(name);
  if (gate == nullptr) refuse(name);
  return *gate;
}

}  // namespace qstride
