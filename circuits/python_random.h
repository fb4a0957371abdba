// The stream of Python's random.Random(seed).random(), so that scripts can make the same circuits.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

namespace qstride {

class PythonRandom {
 public:
  explicit PythonRandom(std::uint32_t seed);

  double uniform();  // In [0, 1).
  double angle();    // In [-pi, pi).

  // 0 to count - 1, sorted by one uniform() each.
  std::vector<int> permutation(int count);

 private:
  std::mt19937 twister_;
};

}  // namespace qstride
