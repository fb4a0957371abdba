// The parts of a warning about many rules or qubits.
#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace qstride::noise {

// "cx on qubits (0, 1)", "x on qubit 3", or just the name.
inline std::string on_qubits(std::string name, std::span<const int> qubits) {
  if (qubits.size() == 1) return name + " on qubit " + std::to_string(qubits[0]);
  for (std::size_t i = 0; i < qubits.size(); ++i) {
    name.append(i == 0 ? " on qubits (" : ", ").append(std::to_string(qubits[i]));
  }
  return qubits.empty() ? name : name + ')';
}

// "a, b, c, d and 96 more". Only the items that show are put into words.
class ShortList {
 public:
  template <class Text>
  void add(const Text& text) {
    if (++count_ <= kShown) text_.append(count_ > 1 ? ", " : "").append(text());
  }

  std::size_t count() const { return count_; }

  std::string text() const {
    return count_ <= kShown ? text_ : text_ + " and " + std::to_string(count_ - kShown) + " more";
  }

 private:
  static constexpr std::size_t kShown = 4;

  std::size_t count_ = 0;
  std::string text_;
};

}  // namespace qstride::noise
