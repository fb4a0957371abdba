// The gate table: the one place that knows a gate's name, arguments and matrix.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "gates/action.h"

namespace qstride {

inline constexpr int kMaxGateParams = 4;
inline constexpr int kMaxMatrixQubits = 10;  // For `unitary` and `diagonal`.

struct Gate {
  // Writes Action::numbers for the given angles.
  using Fill = void (*)(std::span<const double> params, std::vector<Complex>& numbers);

  // What a gate takes besides qubits and angles. A gate with a payload has no fixed width.
  enum class Payload { kNone, kPauli, kMatrix, kEntries };

  std::string_view name;
  int num_controls = 0;  // The gate's first qubits: one for cx, two for ccx.
  int num_targets = 0;
  std::vector<std::string_view> params;
  Action::Kind kind = Action::Kind::kMatrix;
  Fill fill = nullptr;  // Null where there is a payload.
  std::string_view summary;
  std::vector<std::string_view> aliases{};
  Payload payload = Payload::kNone;

  // Meaningful only without a payload.
  int num_qubits() const { return num_controls + num_targets; }
};

std::span<const Gate> gate_table();

// By name or alias, in any case.
const Gate* gate_or_null(std::string_view name);

// The same, but throws InputError, suggesting the nearest name.
const Gate& find_gate(std::string_view name);

}  // namespace qstride
