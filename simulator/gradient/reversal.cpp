#include "simulator/gradient/reversal.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <utility>
#include <variant>

#include "simulator/gradient/light_cones.h"
#include "simulator/readout.h"
#include "simulator/schedule/merger.h"

namespace qstride::gradient {
namespace {

using kernels::bit;
using kernels::Correlation;
using kernels::Index;
using kernels::Parity;

// A projector on so many controls is read as its 2^k strings of Z.
constexpr std::size_t kMostExpandedControls = 4;
constexpr std::size_t kGatesBetweenPolls = 4096;

class Reverser {
 public:
  Reverser(const std::vector<bool>& varying, const schedule::QubitMap& map, int side, bool shrinks)
      : varying_(varying),
        side_(side),
        shrinks_(shrinks),
        wires_(Wires::all(map.size())),
        frame_(map),
        merger_(frame_),
        runs_(side) {}

  // Gates before the first that is read only tell how far the state has spread.
  void record(const Action& gate) {
    if (!shrinks_ && inverses_.empty() && !is_read(gate)) return;
    Action inverse = gate.kind == Action::Kind::kPauli ? inverse_rotation(gate) : adjoint(gate);
    const bool global_phase = inverse.targets.empty() && inverse.controls.empty();
    if (!global_phase) inverses_.push_back(std::move(inverse));
  }

  Reversal finish(const kernels::Poll& poll) && {
    if (shrinks_) sort_by_light_cones(inverses_, side_);
    std::vector<std::size_t> gates_left(side_);
    for (const Action& gate : inverses_) gate.for_each_qubit([&](int wire) { ++gates_left[wire]; });
    for (std::size_t i = inverses_.size(); i-- > 0;) {
      if (i % kGatesBetweenPolls == 0 && poll) poll(0);
      undo(inverses_[i]);
      inverses_[i].for_each_qubit([&](int wire) {
        if (--gates_left[wire] > 0 || !shrinks_) return;
        close_run(wire);
        merger_.flush(wire);
      });
    }
    for (int wire = 0; wire < side_; ++wire) close_run(wire, /*is_last=*/true);
    result_.operations = std::move(frame_.output());
    note_spread();
    result_.operations.resize(needed_);
    return std::move(result_);
  }

 private:
  void note_spread() {
    const schedule::QubitMap& map = frame_.map();
    result_.origin = map.address_of(0);
    if (!shrinks_) result_.spread = kernels::Subspace(map.directions);
    result_.spread.add(map.directions[side_]);
    for (std::size_t i = needed_; i < result_.operations.size(); ++i) {
      if (const auto* update = std::get_if<schedule::Update>(&result_.operations[i])) {
        for (const Index direction : update->directions()) result_.spread.add(direction);
      }
    }
  }

  bool is_read(const Action& action) const {
    return action.symbol != Action::kNoSymbol && varying_[action.symbol];
  }

  static Action adjoint(Action action) {
    const Index size = action.kind == Action::Kind::kMatrix ? bit(std::ssize(action.targets)) : 0;
    for (Index row = 0; row < size; ++row) {
      for (Index column = 0; column < row; ++column) {
        std::swap(action.numbers[row * size + column], action.numbers[column * size + row]);
      }
    }
    for (Complex& number : action.numbers) number = std::conj(number);
    return action;
  }

  // Without the letter I. A phase under one control becomes a rotation about Z, since a global
  // phase is the same for both states and changes no probe.
  Action inverse_rotation(const Action& gate) {
    Action inverse;
    inverse.kind = gate.kind;
    inverse.controls = gate.controls;
    inverse.angle = -gate.angle;
    inverse.symbol = gate.symbol;
    std::string letters;
    for (std::size_t i = 0; i < gate.targets.size(); ++i) {
      if (gate.pauli[i] == 'I') continue;
      letters += gate.pauli[i];
      inverse.targets.push_back(gate.targets[i]);
    }
    if (letters.empty() && gate.controls.size() == 1) {
      letters = "Z";
      inverse.targets = {gate.controls[0].qubit};
      inverse.angle /= gate.controls[0].value ? -2 : 2;
      inverse.controls.clear();
    }
    inverse.pauli = *strings_.insert(std::move(letters)).first;
    return inverse;
  }

  void undo(const Action& action) {
    if (action.controls.empty() && action.targets.size() == 1) {
      std::vector<const Action*>& run = runs_[action.targets[0]];
      if (run.empty() && !is_read(action)) return merger_.apply(action);
      return run.push_back(&action);
    }
    action.for_each_qubit([&](int wire) { close_run(wire); });
    if (is_read(action)) read(action);
    merger_.apply(action);
  }

  // A run begins with a gate that is read. One that is the last on its wire need not be undone.
  void close_run(int wire, bool is_last = false) {
    const std::vector<const Action*> run = std::exchange(runs_[wire], {});
    if (run.empty()) return;
    const auto is_wanted = [&](const Action* action) { return is_read(*action); };
    const std::span wanted(run.begin(), std::find_if(run.rbegin(), run.rend(), is_wanted).base());
    if (wanted.size() == 1) {
      read(*run[0]);
    } else {
      merger_.flush(wire);
      std::vector<Correlation> axes;
      for (const char letter : {'X', 'Y', 'Z'}) axes.push_back(with_side({{wire, letter}}));
      Readings::Run reading{add_group(std::move(axes)), {}};
      for (const Action* action : wanted) reading.turns.push_back(turn_of(*action));
      result_.readings.runs.push_back(std::move(reading));
    }
    if (is_last) return;
    for (const Action* action : run) merger_.apply(*action);
  }

  // Under controls, the generator of a rotation has their projector as a factor.
  void read(const Action& rotation) {
    std::vector<PauliFactor> factors;
    for (std::size_t i = 0; i < rotation.targets.size(); ++i) {
      merger_.flush(rotation.targets[i]);
      factors.push_back({rotation.targets[i], rotation.pauli[i]});
    }
    if (rotation.controls.size() > kMostExpandedControls) return reflect(rotation, factors);
    kernels::Vectors off;  // Each is 1 where its control does not hold.
    for (const Control& control : rotation.controls) merger_.flush(control.qubit);
    for (const Control& control : rotation.controls) {
      off.push_back(frame_.map().parities[control.qubit] ^ (control.value ? kernels::kNegated : 0));
    }
    const Correlation plain = with_side(factors);
    std::vector<Correlation> strings;
    for (Index subset = 0; subset < bit(off.size()); ++subset) {
      strings.push_back({plain.direction, plain.sign ^ kernels::combine(off, subset)});
    }
    const std::size_t first = add_group(std::move(strings));
    const double factor = std::ldexp(rotation.angle / 2, -off.size());
    for (Index subset = 0; subset < bit(off.size()); ++subset) {
      result_.readings.terms.push_back({first + subset, rotation.symbol, factor});
    }
  }

  // The projector is half of what changes when lambda is negated under the controls.
  void reflect(const Action& rotation, const std::vector<PauliFactor>& factors) {
    Action mirror;
    mirror.kind = Action::Kind::kDiagonal;
    mirror.targets = {side_};
    mirror.controls = rotation.controls;
    mirror.numbers = {1, -1};
    for (const double share : {0.25, -0.25}) {
      const std::size_t sum = add_group({with_side(factors)});
      result_.readings.terms.push_back({sum, rotation.symbol, share * rotation.angle});
      merger_.apply(mirror);
    }
  }

  Correlation with_side(std::vector<PauliFactor> factors) const {
    factors.push_back({side_, 'Y'});
    return correlation_of({std::move(factors)}, frame_.map(), wires_).value();
  }

  // Returns the number of its first sum. Only a mirror reads the side, and the direction of the
  // side orders a probe with that, so the side's parity is left out: probes need not wait in line.
  std::size_t add_group(std::vector<Correlation> correlations) {
    const schedule::QubitMap& map = frame_.map();
    kernels::Subspace directions;
    kernels::Subspace parities;
    directions.add(map.directions[side_]);
    for (const auto& [direction, sign] : correlations) {
      if (direction != map.directions[side_]) directions.add(direction ^ map.directions[side_]);
      parities.add((sign ^ map.parities[side_]) & ~kernels::kNegated);
    }
    schedule::Update marker;
    marker.width = directions.dimension();
    marker.masks.assign(directions.rows().begin(), directions.rows().end());
    marker.masks.insert(marker.masks.end(), parities.rows().begin(), parities.rows().end());
    marker.slot = static_cast<int>(result_.groups.size());
    frame_.output().emplace_back(std::move(marker));
    needed_ = frame_.output().size();

    const std::size_t first = result_.readings.sums;
    result_.readings.sums += correlations.size();
    result_.groups.push_back({first, std::move(correlations)});
    return first;
  }

  const std::vector<bool>& varying_;
  int side_;
  bool shrinks_;
  Wires wires_;
  schedule::Frame frame_;
  schedule::Merger merger_;
  std::set<std::string> strings_;  // Those that the inverses point to.
  std::vector<Action> inverses_;
  std::vector<std::vector<const Action*>> runs_;  // For each wire, gates on it alone that wait.
  std::size_t needed_ = 0;                        // Of the frame's operations.
  Reversal result_;
};

}  // namespace

Reversal reverse(const schedule::Scheduler::Gates& gates, const std::vector<bool>& varying,
                 const schedule::QubitMap& map, int side, bool shrinks, const kernels::Poll& poll) {
  Reverser reverser(varying, map, side, shrinks);
  for (Action action; gates(action); action.symbol = Action::kNoSymbol) reverser.record(action);
  return std::move(reverser).finish(poll);
}

}  // namespace qstride::gradient
