// The channel table: the one place that knows a channel's name, arguments and Kraus matrices.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gates/action.h"

namespace qstride {

inline constexpr int kMaxChannelQubits = 5;

// Each matrix is row by row. The channel is rho -> sum of K rho K^H.
using KrausSet = std::vector<std::vector<Complex>>;

// All of a channel but its name and the qubits on which it acts.
struct ChannelArguments {
  int num_qubits = 1;
  std::vector<double> params{};
  KrausSet matrices{};                // The first qubit is the lowest index bit.
  std::vector<std::string> paulis{};  // Letter i acts on qubit i. Each has one of the params.

  bool operator==(const ChannelArguments&) const = default;
};

struct ChannelType {
  // What a channel takes in place of a fixed list of numbers.
  enum class Payload { kNone, kPaulis, kMatrix, kMatrices };

  std::string_view name;
  int max_qubits = 1;
  std::vector<std::string_view> params;
  // Takes a finite number for each of `params`. Throws InputError. Makes matrices exactly complete.
  void (*check)(ChannelArguments&) = nullptr;
  KrausSet (*make)(const ChannelArguments&) = nullptr;
  std::string_view summary;
  Payload payload = Payload::kNone;
};

// The entry in row (column ^ x) of the Pauli string with these X and Z masks; the others are zero.
Complex pauli_entry(std::size_t x, std::size_t z, std::size_t column);

std::span<const ChannelType> channel_table();

// By name, in any case. Null if there is none.
const ChannelType* find_channel(std::string_view name);

}  // namespace qstride
