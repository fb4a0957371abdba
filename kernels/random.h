// Counter-based random numbers, so that a shot depends on the seed and its own number alone.
#pragma once

#include <cstdint>

namespace qstride::kernels {

// The output function of SplitMix64 (Steele, Lea and Flood, 2014).
constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// Uniform in [0, 1). The seed is scrambled first so that nearby seeds give unrelated streams.
constexpr double uniform(std::uint64_t seed, std::uint64_t counter) {
  constexpr std::uint64_t kGolden = 0x9e3779b97f4a7c15;
  const std::uint64_t word = scramble(scramble(seed + kGolden) + (counter + 1) * kGolden);
  return static_cast<double>(word >> 11) * 0x1p-53;
}

}  // namespace qstride::kernels
