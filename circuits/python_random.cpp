#include "circuits/python_random.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <numbers>
#include <numeric>

namespace qstride {
namespace {

// A seed sequence that gives the Mersenne Twister the state that its authors' init_by_array
// derives from a key of one word, which is how Python seeds it.
struct OneWordKey {
  using result_type = std::uint32_t;

  template <class Iterator>
  void generate(Iterator first, Iterator /*last*/) const {
    constexpr std::uint32_t kSize = std::mt19937::state_size;
    std::array<std::uint32_t, kSize> state{19650218};
    std::uint32_t at = 1;
    const auto previous = [&] { return state[at - 1] ^ (state[at - 1] >> 30); };
    const auto stir = [&](std::uint32_t factor, std::uint32_t offset) {
      state[at] = (state[at] ^ (previous() * factor)) + offset;
      if (++at == kSize) {
        state.front() = state.back();
        at = 1;
      }
    };
    for (; at < kSize; ++at) state[at] = 1812433253 * previous() + at;
    at = 1;
    for (std::uint32_t i = 0; i < kSize; ++i) stir(1664525, key);
    for (std::uint32_t i = 1; i < kSize; ++i) stir(1566083941, -at);
    state.front() = 0x80000000;
    std::ranges::copy(state, first);
  }

  std::uint32_t key;
};

std::mt19937 seeded_twister(std::uint32_t seed) {
  OneWordKey key{seed};
  return std::mt19937(key);
}

}  // namespace

PythonRandom::PythonRandom(std::uint32_t seed) : twister_(seeded_twister(seed)) {}

double PythonRandom::uniform() {
  const std::uint64_t high = twister_() >> 5;
  const std::uint64_t low = twister_() >> 6;
  return static_cast<double>(high << 26 | low) * 0x1p-53;
}

double PythonRandom::angle() { return (2 * uniform() - 1) * std::numbers::pi; }

std::vector<int> PythonRandom::permutation(int count) {
  std::vector<double> keys(count);
  for (double& key : keys) key = uniform();
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int item) { return keys[item]; });
  return order;
}

}  // namespace qstride
