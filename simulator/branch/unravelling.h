// A channel as a trajectory meets it: one operator, picked with the probability <K^H K>.
//
// Each operator has a *floor*, below which that probability falls in no state. So a shot picks an
// operator with its floor without a look at the state. Only the probability that the floors leave,
// the *doubt*, needs the state *weighed*, and is shared out by what each has above its floor.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "gates/kraus_channel.h"
#include "gates/pauli.h"

namespace qstride::branch {

class Unravelling {
 public:
  struct Operator {
    std::vector<Complex> matrix;  // K / sqrt(ceiling), which lengthens no state.
    double floor = 0;
    double ceiling = 0;
    bool unitary = false;
    bool identity = false;       // But for a phase.
    std::vector<double> effect;  // K^H K, as a weight for each of the Pauli strings.
  };

  // The outcome of an event that needs the state weighed.
  static constexpr std::size_t kInDoubt = -1;

  explicit Unravelling(const KrausChannel& channel);

  // The first is *quiet*: a shot takes it unless it has an *event*.
  std::span<const Operator> operators() const { return operators_; }

  // A shot has no event with probability exp(-hazard).
  double hazard() const { return hazard_; }
  double doubt() const { return doubt_; }

  // The outcome of an event, from a uniform number.
  std::size_t outcome(double uniform) const;

  // The Pauli strings that weigh a state; the first is the identity.
  std::vector<PauliTerm> strings(std::span<const int> qubits) const;

  // From their values, the squared norm that each K would leave.
  std::vector<double> weights(std::span<const double> values) const;

  // The outcome of an event in doubt, from those weights and another uniform number.
  std::size_t decide(std::span<const double> weights, double uniform) const;

 private:
  void find_strings(const KrausSet& effects, int qubits);

  std::vector<Operator> operators_;
  std::vector<PauliMasks> strings_;
  std::vector<double> ends_;  // Running sums of the floors after the first, and of the doubt.
  double hazard_ = 0;
  double doubt_ = 0;
};

}  // namespace qstride::branch
