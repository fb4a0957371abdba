// Draws shots by inverting the cumulative distribution: a search among the sums of chunks of the
// state, then a scan of one chunk.
#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "kernels/cpu/readout.h"
#include "kernels/random.h"

namespace qstride::kernels::cpu {
namespace {

// Their sums take 8 MiB.
constexpr Index kMaxChunks = bit(20);

// Probabilities are summed a group at a time, which vectorises.
constexpr Index kGroup = 16;

template <class Real>
double group_weight(const std::complex<Real>* group) {
  const auto* parts = reinterpret_cast<const Real*>(group);
  std::array<double, 8> sums{};
  for (Index i = 0; i < 2 * kGroup; i += sums.size()) {
    for (Index j = 0; j < sums.size(); ++j) sums[j] += double{parts[i + j]} * parts[i + j];
  }
  return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

// The item whose share of the cumulative weight holds `target`, from which the weight before it is
// taken off. If rounding leaves the target beyond them all, it is the last that has any weight.
template <class Weight>
Index find_share(Index items, double& target, const Weight& weight_of) {
  for (Index item = 0; item < items; ++item) {
    const double weight = weight_of(item);
    if (target < weight) return item;
    target -= weight;
  }
  Index last = items - 1;
  while (last > 0 && weight_of(last) == 0) --last;
  target = weight_of(last);
  return last;
}

// The same for ascending running sums, by a search without branches to mispredict.
Index search(std::span<const double> sums, double& target) {
  Index found = 0;
  for (Index half = sums.size() / 2; half > 0; half /= 2) {
    const double before = sums[found + half - 1];
    found += before <= target && before < sums.back() ? half : 0;
  }
  if (found > 0) target -= sums[found - 1];
  return found;
}

}  // namespace

template <class Real>
void sample(std::span<const std::complex<Real>> live, std::uint64_t seed,
            std::span<const Parity> outcome, std::span<std::uint64_t> out, Team& team) {
  // In a state of few amplitudes each is a chunk.
  const Index chunk =
      live.size() <= kGroup * kGroup ? 1 : std::max(kGroup, live.size() / kMaxChunks);
  const Index groups = chunk / kGroup;
  std::vector<double> sums(live.size() / chunk);
  team.split(sums.size(), chunk, [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      double sum = chunk == 1 ? probability(live[i]) : 0;
      for (Index g = 0; g < groups; ++g) sum += group_weight(&live[i * chunk + g * kGroup]);
      sums[i] = sum;
    }
  });
  std::partial_sum(sums.begin(), sums.end(), sums.begin());

  team.split(out.size(), chunk + kGroup, [&](Index first, Index last) {
    for (Index shot = first; shot < last; ++shot) {
      double target = uniform(seed, shot) * sums.back();
      Index address = search(sums, target) * chunk;
      if (groups > 1) {
        address += kGroup * find_share(groups, target, [&](Index group) {
                     return group_weight(&live[address + group * kGroup]);
                   });
      }
      if (groups > 0) {
        address +=
            find_share(kGroup, target, [&](Index i) { return probability(live[address + i]); });
      }
      out[shot] = value_at(outcome, address);
    }
  });
}

template void sample(std::span<const std::complex<float>>, std::uint64_t, std::span<const Parity>,
                     std::span<std::uint64_t>, Team&);
template void sample(std::span<const std::complex<double>>, std::uint64_t, std::span<const Parity>,
                     std::span<std::uint64_t>, Team&);

}  // namespace qstride::kernels::cpu
