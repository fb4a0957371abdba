// The channel table: the one place that knows a channel's name, arguments and Kraus matrices.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "gates/action.h"

namespace qstride {

inline constexpr int kMaxChannelQubits = 5;

// Each matrix is row by row. The channel is rho -> sum of K rho K^H.
using KrausSet = std::vector<std::vector<Complex>>;

struct ChannelType {
  // Both take as many finite numbers as `params` names. `check` throws InputError.
  using Check = void (*)(std::span<const double> params, int qubits);
  using Make = KrausSet (*)(std::span<const double> params, int qubits);

  std::string_view name;
  int max_qubits = 1;
  std::vector<std::string_view> params;
  Check check = nullptr;  // Both are null for `kraus`, whose matrices the caller gives.
  Make make = nullptr;    // Leaves out the matrices that are zero.
  std::string_view summary;
};

std::span<const ChannelType> channel_table();

// By name, in any case. Null if there is none.
const ChannelType* find_channel(std::string_view name);

}  // namespace qstride
