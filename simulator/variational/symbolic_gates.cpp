#include "simulator/variational/symbolic_gates.h"

#include <variant>

namespace qstride::variational {

bool SymbolicGates::operator()(Action& action) {
  while (rest_.empty()) {
    if (next_ == circuit_.ops().size()) return false;
    const Op& op = circuit_.ops()[next_++];
    if (const auto* gate = std::get_if<GateOp>(&op); gate != nullptr && !is_padding(*gate)) {
      describe(*gate, action);
      wires_.rename(action);
      return true;
    }
    open_ = std::get_if<SymbolicGateOp>(&op);
    if (open_ != nullptr) rest_ = rotations_of(open_->shape->gate());
  }
  describe_rotation(rest_.front(), action);
  rest_ = rest_.subspan(1);
  return true;
}

void SymbolicGates::describe_rotation(const RotationFactor& factor, Action& action) {
  describe(*open_->shape, action);
  wires_.rename(action);
  if (action.kind != Action::Kind::kPauli) {
    action.kind = Action::Kind::kPauli;
    letters_ = factor.letters;
    for (std::size_t j = 0; j < letters_.size(); ++j) {
      if (letters_[j] != '1') continue;
      letters_[j] = 'I';
      action.controls.push_back({action.targets[j], true});
    }
    action.pauli = letters_;
  }
  action.angle = factor.scale;
  if (factor.angle == RotationFactor::kNoAngle) return;
  const Expression& angle = open_->angles[factor.angle];
  if (const Value* constant = angle.constant()) {
    action.angle *= constant->real();
  } else {
    action.symbol = angles_.symbol_of(angle);
  }
}

}  // namespace qstride::variational
