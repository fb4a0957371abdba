// Rewrites a circuit and a noise model into one circuit, whose errors stand inline.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "circuits/noise/model.h"

namespace qstride {

// Which of the model's channels stay. None that follows its qubits' final measurements does.
enum class KeepNoise : std::uint8_t {
  kAll,
  kOfState,   // Not those that do nothing because their qubits are still 0.
  kOfCounts,  // Nor those on qubits that nothing later uses or measures.
};

struct NoisyCircuit {
  Circuit circuit;  // Its place_of() speaks of the original.
  std::vector<std::string> warnings;
};

// Under a model with readout errors, a circuit that writes no classical bit gains a measurement of
// each qubit. Throws InputError if a rule does not fit its gate.
NoisyCircuit apply_noise(const NoiseModel& model, const Circuit& circuit,
                         KeepNoise keep = KeepNoise::kAll);

}  // namespace qstride
