// What a gate does, without its name: all that the scheduler knows of it.
#pragma once

#include <complex>
#include <span>
#include <string_view>
#include <vector>

namespace qstride {

using Complex = std::complex<double>;

struct Control {
  int qubit = 0;
  bool value = true;

  bool operator==(const Control&) const = default;
};

// Applies where every control holds. targets[0] is the least significant bit of a matrix index.
struct Action {
  enum class Kind {
    kMatrix,    // `numbers` has 4^k entries, row by row.
    kDiagonal,  // `numbers` has 2^k entries. With no targets it is one phase.
    kPauli,     // exp(-i angle P / 2), where pauli[i], one of IXYZ, acts on targets[i].
  };

  Kind kind = Kind::kMatrix;
  std::vector<int> targets;
  std::vector<Control> controls;  // Those in the gate's name (cx, ccx, cp) too.
  std::vector<Complex> numbers;
  std::string_view pauli;
  double angle = 0;

  // False for any other matrix or diagonal. It must leave the norm of the state at most 1.
  bool unitary = true;

  // With a slot, `numbers` holds several matrices, of which each row of a batch takes one. There
  // are no controls.
  static constexpr int kNoSlot = -1;
  int slot = kNoSlot;

  // With a symbol, a kPauli turns by `angle` times a number that is given after planning.
  static constexpr int kNoSymbol = -1;
  int symbol = kNoSymbol;

  // Where the caller allows it, a wide kMatrix stays in its circuit, and `numbers` is empty.
  std::span<const Complex> lent{};

  // Calls `visit` with each target, and then each control.
  template <class Visit>
  void for_each_qubit(Visit visit) const {
    for (const int target : targets) visit(target);
    for (const Control& control : controls) visit(control.qubit);
  }
};

}  // namespace qstride
