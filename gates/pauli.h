// Pauli strings, and observables as weighted sums of them.
#pragma once

#include <complex>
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

// A matrix on k qubits is up to 4^k Pauli strings, and 2^k reads of the state.
inline constexpr int kMaxHermitianQubits = 8;

// Calls throw InputError, quoting the Pauli string.
class Observable {
 public:
  // Zero.
  Observable() = default;

  // One Pauli string, such as "X0 Z3". The empty one is the identity.
  explicit Observable(std::string_view pauli) { add(pauli, 1); }

  Observable& add(std::string_view pauli, double weight);

  // A Hermitian matrix, row by row, as its Pauli terms. qubits[0] is the least significant bit of
  // its indices.
  Observable& add(std::span<const std::complex<double>> matrix, std::span<const int> qubits,
                  double weight = 1);

  Observable& add(const Observable& other, double weight);

  // Its factors ascend.
  Observable& add(PauliTerm term);

  std::span<const PauliTerm> terms() const { return terms_; }

  void check_width(int num_qubits) const;

 private:
  std::vector<PauliTerm> terms_;
  int last_matrix_qubit_ = -1;  // No term need name it.
};

}  // namespace qstride
