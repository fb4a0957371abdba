// Pauli strings, and observables as weighted sums of them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace qstride {

struct PauliFactor {
  int qubit = 0;
  char letter = 'Z';  // One of IXYZ.

  bool flips() const { return letter == 'X' || letter == 'Y'; }
  bool signs() const { return letter == 'Z' || letter == 'Y'; }
};

struct PauliTerm {
  std::vector<PauliFactor> factors;  // By ascending qubit, each qubit once.
  double weight = 1;

  std::string text() const;  // Without the weight: "X0 Z3".
};

// Calls throw InputError, quoting the Pauli string.
class Observable {
 public:
  // Zero.
  Observable() = default;

  // One Pauli string, such as "X0 Z3". The empty one is the identity.
  explicit Observable(std::string_view pauli) { add(pauli, 1); }

  Observable& add(std::string_view pauli, double weight);

  std::span<const PauliTerm> terms() const { return terms_; }

  void check_width(int num_qubits) const;

 private:
  std::vector<PauliTerm> terms_;
};

}  // namespace qstride
