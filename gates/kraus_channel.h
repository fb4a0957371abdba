// A channel apart from its qubits. All the ops of a circuit that apply the same one share it.
#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "gates/channels.h"

namespace qstride {

// Bit i of each mask stands for the channel's qubit i. Both bits together are Y.
struct PauliMasks {
  std::uint32_t x = 0;
  std::uint32_t z = 0;

  bool operator==(const PauliMasks&) const = default;
};

// Of the Kraus sets that give one channel, one that suits sampling.
struct KrausForm {
  enum class Kind : std::uint8_t {
    kPauli,    // kraus[i] is sqrt(weights[i]) times paulis[i].
    kUnitary,  // kraus[i] is sqrt(weights[i]) times a unitary.
    kGeneral,  // The probability of a matrix depends on the state.
  };

  Kind kind = Kind::kGeneral;
  KrausSet kraus;                  // By falling weight. None is zero.
  std::vector<double> weights;     // tr(K^H K) / 2^k, which sum to 1.
  std::vector<PauliMasks> paulis;  // Empty unless kPauli.
};

// The same map in as few matrices as there can be.
KrausSet reduced(const KrausSet& kraus, int qubits);

// A mixture of Paulis is found however it is written, and any other mixture of unitaries is kept.
// Any other set becomes as small as it can be, and weak noise leaves all but its first traceless.
KrausForm sampling_form(const KrausSet& kraus, int qubits);

class KrausChannel {
 public:
  // The arguments must have been checked.
  KrausChannel(const ChannelType& type, ChannelArguments arguments)
      : type_(type), arguments_(std::move(arguments)) {}

  const ChannelType& type() const { return type_; }
  const ChannelArguments& arguments() const { return arguments_; }
  int num_qubits() const { return arguments_.num_qubits; }

  // Worked out by the first call, on whichever thread.
  const KrausForm& form() const;

 private:
  const ChannelType& type_;
  ChannelArguments arguments_;
  mutable std::once_flag once_;
  mutable KrausForm form_;
};

}  // namespace qstride
