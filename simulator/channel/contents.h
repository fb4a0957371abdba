// The private parts of a Channel.
#pragma once

#include <mutex>

#include "simulator/channel/channel.h"

namespace qstride::channel {

// Its determinant, to this power, is a factor of another's.
struct Channel::Factor {
  Channel channel;
  int exponent = 1;
};

struct Channel::Contents {
  Array<double> matrices;
  bool is_product = false;  // Whether the determinants say more than the matrices would.

  std::mutex mutex;
  std::vector<Factor> factors;  // Until the determinants are known.
  std::optional<Determinants> determinants;
};

}  // namespace qstride::channel
