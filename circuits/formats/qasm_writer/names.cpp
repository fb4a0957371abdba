#include "circuits/formats/qasm_writer/names.h"

#include <algorithm>
#include <sstream>

#include "circuits/classical/expression_text.h"

namespace qstride::formats {
namespace {

// Besides the names in the gate table.
constexpr const char* kReserved =
    "OPENQASM include defcalgrammar def cal defcal gate extern box let break continue if else end "
    "return for while in switch case default nop pragma input output const readonly mutable qreg "
    "qubit creg bool bit int uint float angle complex array void duration stretch inv pow ctrl "
    "negctrl durationof delay reset measure barrier opaque true false im pi π tau τ euler sin cos "
    "tan arcsin arccos arctan exp log ln sqrt floor ceiling mod popcount rotl rotr real imag "
    "sizeof U CX q u2_gate cu_gate";

// Of the bytes at the start of the text that make an ASCII word character or a small Greek letter.
std::size_t letter_length(std::string_view text) {
  const char c = text[0];
  if (c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z')) return 1;
  const std::string_view pair = text.substr(0, 2);
  return (pair >= "α" && pair <= "ο") || (pair >= "π" && pair <= "ω") ? 2 : 0;  // Two UTF-8 pages.
}

}  // namespace

QasmNames::QasmNames(const Circuit& circuit) {
  std::istringstream reserved(kReserved);
  for (std::string word; reserved >> word;) taken_.insert(word);
  for (const Gate& gate : gate_table()) taken_.emplace(gate.name);
  taken_.insert({"phase", "cphase"});

  for (const auto& [name, value] : circuit.parameters()) {
    parameters_[name] = value ? '(' + to_string(Value(*value)) + ')' : identifier(name);
    if (value) continue;
    const Variable* type = circuit.parameter_type(name);
    declarations_ += "input " + (type != nullptr ? type_text(*type) : "float[64]") + ' ' +
                     parameters_[name] + ";\n";
    if (type != nullptr) parameters_[name] = "float[64](" + parameters_[name] + ')';
  }
  declarations_ += "qubit[" + std::to_string(circuit.num_qubits()) + "] q;\n";

  // Bits count in the order of their declarations, so the registers must tile them.
  std::vector<Register> sorted = circuit.registers();
  std::ranges::stable_sort(sorted, {}, &Register::first);
  for (const Register& each : sorted) {
    if (each.first < std::ssize(owners_)) continue;
    declare_bits("unnamed", each.first);
    declare_bits(each.name, each.first + each.width);
  }
  declare_bits(sorted.empty() ? "c" : "unnamed", circuit.num_clbits());

  for (const Variable& variable : circuit.variables()) {
    variables_.push_back(identifier(variable.name));
    declarations_ += variable.type == Variable::Type::kFloat ? "float[64]" : type_text(variable);
    declarations_ += ' ' + variables_.back() + " = 0;\n";
  }
}

std::string QasmNames::identifier(std::string_view wish) {
  std::string stem = wish[0] >= '0' && wish[0] <= '9' ? "_" : "";
  while (!wish.empty()) {
    const std::size_t length = letter_length(wish);
    stem += length > 0 ? wish.substr(0, length) : "_";
    wish.remove_prefix(std::max<std::size_t>(length, 1));
  }
  if (taken_.insert(stem).second) return stem;
  if (taken_.insert(stem + '_').second) return stem + '_';
  return identifier(stem + '_' + std::to_string(taken_.size()));
}

void QasmNames::declare_bits(std::string_view wish, int end) {
  const auto first = static_cast<int>(owners_.size());
  if (end == first) return;
  owners_.resize(end, registers_.size());
  registers_.push_back({identifier(wish), first, end - first});
  declarations_ += "bit[" + std::to_string(end - first) + "] " + registers_.back().name + ";\n";
}

const std::string& QasmNames::scratch() {
  if (scratch_.empty()) {
    scratch_ = identifier("word");
    declarations_ += "uint[64] " + scratch_ + " = 0;\n";
  }
  return scratch_;
}

std::string QasmNames::bit(int bit, int variable) const {
  if (variable != kClbits) return variables_[variable] + '[' + std::to_string(bit) + ']';
  const Register& owner = registers_[owners_[bit]];
  return owner.name + '[' + std::to_string(bit - owner.first) + ']';
}

std::string QasmNames::bits(const std::vector<int>& clbits) const {
  const std::set<int> distinct(clbits.begin(), clbits.end());
  const std::size_t index = owners_[*distinct.begin()];
  if (distinct.size() < clbits.size() || owners_[*distinct.rbegin()] != index) return "";
  const Register& owner = registers_[index];
  if (std::ssize(clbits) == owner.width && std::ranges::is_sorted(clbits)) return owner.name;
  std::string text;
  for (const int clbit : clbits) {
    text.append(text.empty() ? "[{" : ", ").append(std::to_string(clbit - owner.first));
  }
  return owner.name + text + "}]";
}

}  // namespace qstride::formats
