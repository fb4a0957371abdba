// Turns the sums of a backward run's probes into the derivative by each symbol.
//
// The run holds psi where an extra wire, the *side*, is 0, and lambda = H psi where it is 1, both
// taken back to the same gate. If that is exp(-i a P / 2), the derivative of <H> by a is
// Im <lambda|P|psi>, which is -1/2 of the expectation value of P times Y on the side.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "gates/action.h"
#include "simulator/variational/angles.h"

namespace qstride::gradient {

struct Readings {
  struct Term {
    std::size_t sum;
    int symbol;
    double factor;
  };

  // A gate on one wire, as it is undone. It turns the sums for X, Y and Z as it would a Bloch
  // vector, so one reading of the three serves a whole run of such gates.
  struct Turn {
    static constexpr int kNoAxis = -1;

    int axis = kNoAxis;  // 0 to 2 for a rotation about X to Z, by `angle` times the symbol's value.
    int symbol = Action::kNoSymbol;
    double angle = 0;
    std::array<std::array<double, 3>, 3> matrix{};  // Of any other gate.
  };

  struct Run {
    std::size_t first_sum;
    std::vector<Turn> turns;
  };

  std::size_t sums = 0;
  std::vector<Term> terms;
  std::vector<Run> runs;

  void add_derivatives(std::span<const double> summed, const variational::Angles& angles,
                       const ParameterRows& values, std::size_t row,
                       std::span<double> by_symbol) const;
};

// For an uncontrolled action on one wire.
Readings::Turn turn_of(const Action& action);

}  // namespace qstride::gradient
