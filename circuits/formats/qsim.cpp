// qsim's text: the number of qubits, then "[time] gate qubits... angles..." on each line.
#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <numbers>
#include <optional>
#include <string>
#include <vector>

#include "circuits/formats/foreign.h"
#include "gates/spelling.h"

namespace qstride::formats {
namespace {

constexpr double kQuarter = std::numbers::pi / 4;

struct QsimRow {
  std::string_view name;
  std::string_view gate;
  int qubits = 1;
  int angles = 0;
  void (*adjust)(std::vector<double>& angles) = nullptr;
  double phase = 0;
};

// clang-format off
constexpr auto kRows = std::to_array<QsimRow>({
    {"id1", "id"}, {"h", "h"}, {"t", "t"}, {"s", "s"}, {"x", "x"}, {"y", "y"}, {"z", "z"},
    {"x_1_2", "sx"}, {"rx", "rx", 1, 1}, {"ry", "ry", 1, 1}, {"rz", "rz", 1, 1},
    {"y_1_2", "ry", 1, 0, [](auto& a) { a = {2 * kQuarter}; }, kQuarter},
    {"hz_1_2", "r", 1, 0, [](auto& a) { a = {2 * kQuarter, kQuarter}; }, kQuarter},
    {"rxy", "r", 1, 2, [](auto& a) { std::swap(a[0], a[1]); }},
    {"id2", "rzz", 2, 0, [](auto& a) { a = {0}; }},
    {"cz", "cz", 2}, {"cnot", "cx", 2}, {"cx", "cx", 2}, {"sw", "swap", 2}, {"is", "iswap", 2},
    {"fs", "fsim", 2, 2}, {"cp", "cp", 2, 1, [](auto& a) { a[0] = -a[0]; }},
    {"p", "gphase", 0, 1},
});
// clang-format on

const QsimRow& row_named(const std::string& name) {
  const auto* row = std::ranges::find(kRows, name, &QsimRow::name);
  if (row != kRows.end()) return *row;
  std::vector<std::string_view> names{"c", "m"};
  for (const QsimRow& each : kRows) names.push_back(each.name);
  throw InputError(unknown_name("qsim gate", name, names));
}

class QsimReader {
 public:
  explicit QsimReader(const Source& source) : source_(source) {}

  Circuit read() {
    try {
      next_line();
      Circuit circuit(number<int>("the number of qubits"));
      times_.resize(circuit.num_qubits());
      for (end_line(); next_line(); end_line()) read_op(circuit);
      return circuit;
    } catch (const OpError& error) {
      source_.fail(line_start_, error.cause());
    } catch (const InputError& error) {
      source_.fail(word_start_, error.what());
    }
  }

 private:
  // Goes to the next line that holds more than a comment.
  bool next_line() {
    while (next_ < source_.text.size()) {
      line_start_ = next_;
      line_ = source_.text.substr(next_, source_.text.find_first_of("\r\n", next_) - next_);
      next_ += line_.size() + 1;
      line_ = line_.substr(0, line_.find('#'));
      if (!peek().empty()) return true;
    }
    return false;
  }

  std::string_view peek() {
    line_.remove_prefix(std::min(line_.find_first_not_of(" \t"), line_.size()));
    word_start_ = line_.data() - source_.text.data();
    return line_.substr(0, line_.find_first_of(" \t"));
  }

  std::string_view word() {
    const std::string_view next = peek();
    line_.remove_prefix(next.size());
    return next;
  }

  [[noreturn]] static void unexpected(std::string_view wanted, std::string_view found) {
    throw InputError("expected " + std::string(wanted) + ", but found " +
                     (found.empty() ? "the end of the line" : quote(found)));
  }

  void end_line() {
    if (!peek().empty()) unexpected("the end of the line", peek());
  }

  template <class Number>
  Number number(std::string_view wanted) {
    const std::string_view text = word();
    const char* last = text.data() + text.size();
    Number value{};
    const auto [end, error] = std::from_chars(text.data() + text.starts_with('+'), last, value);
    if (error != std::errc{} || end != last) unexpected(wanted, text);
    return value;
  }

  int qubit() {
    const int index = number<int>("a qubit");
    if (index < 0 || index >= std::ssize(times_)) return index;  // For the circuit to refuse.
    if (!time_) return index;
    if (*time_ < times_[index]) {
      throw InputError("the time " + std::to_string(*time_) +
                       " lies before that of the last gate " +
                       "on this qubit; sort the lines by time");
    }
    times_[index] = *time_;
    return index;
  }

  std::vector<int> some_qubits() {
    std::vector<int> qubits{qubit()};
    while (peek().find_first_of("0123456789") == 0) qubits.push_back(qubit());
    return qubits;
  }

  void read_op(Circuit& circuit) {
    time_.reset();
    if (peek().find_first_of("0123456789+-") == 0) time_ = number<std::uint64_t>("a time");
    GateSpec spec;
    std::string name = lower_case(word());
    if (name == "m") return read_measurement(circuit);
    if (name == "c") {
      spec.controls = some_qubits();
      name = lower_case(word());
    }
    if (name.empty()) unexpected("a gate", name);
    const QsimRow& row = row_named(name);
    for (int i = 0; i < row.qubits; ++i) spec.qubits.push_back(qubit());
    for (int i = 0; i < row.angles; ++i) spec.params.push_back(number<double>("an angle"));
    if (row.adjust != nullptr) row.adjust(spec.params);
    circuit.append_row(find_gate(row.gate), spec);
    if (row.phase == 0) return;
    circuit.append({.gate = "gphase", .params = {row.phase}, .controls = spec.controls});
  }

  void read_measurement(Circuit& circuit) {
    const std::vector<int> qubits = some_qubits();
    const int first = circuit.num_clbits();
    std::vector<int> clbits;
    while (clbits.size() < qubits.size()) clbits.push_back(first + static_cast<int>(clbits.size()));
    circuit.measure(qubits, clbits);
    circuit.add_register(
        {'m' + std::to_string(circuit.registers().size()), first, static_cast<int>(qubits.size())});
  }

  const Source& source_;
  std::size_t next_ = 0;
  std::string_view line_ = source_.text.substr(0, 0);  // What is left of it.
  std::size_t line_start_ = 0;
  std::size_t word_start_ = 0;
  std::optional<std::uint64_t> time_;  // Of this line, if it has one.
  std::vector<std::uint64_t> times_;   // Of the last gate on each qubit.
};

}  // namespace

Circuit from_qsim(const Source& source) { return QsimReader(source).read(); }

}  // namespace qstride::formats
