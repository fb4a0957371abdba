// Draws shots by inverting the cumulative distribution: a search among the sums of chunks of the
// state, then a scan of one chunk.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include "kernels/cpu/cumulative.h"
#include "kernels/cpu/parity_tables.h"
#include "kernels/cpu/readout.h"

namespace qstride::kernels::cpu {
namespace {

// Their sums take 8 MiB.
constexpr Index kMaxChunks = bit(20);

// In a state no larger, each amplitude is a chunk.
constexpr Index kFewAmplitudes = bit(12);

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

// The weight before each chunk, and at the end that of all.
template <class Real>
std::vector<double> running_sums(std::span<const std::complex<Real>> live, Index chunk,
                                 Team& team) {
  std::vector<double> sums(live.size() / chunk + 1);
  team.split(sums.size() - 1, chunk, [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      double sum = chunk == 1 ? probability(live[i]) : 0;
      for (Index g = 0; g < chunk / kGroup; ++g) sum += group_weight(&live[i * chunk + g * kGroup]);
      sums[i + 1] = sum;
    }
  });
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  return sums;
}

template <class Real>
Index find_in_chunk(const std::complex<Real>* chunk, Index size, double target) {
  const auto weight = [&](Index group) { return group_weight(chunk + group * kGroup); };
  const Index first = size > kGroup ? kGroup * find_share(size / kGroup, target, weight) : 0;
  // As find_share(), but with no branch to mispredict: once the rest is negative, it stays so.
  const auto share = [&](Index i) { return probability(chunk[first + i]); };
  Index passed = 0;
  double rest = target;
#pragma GCC unroll 16
  for (Index i = 0; i < kGroup; ++i) {
    rest -= share(i);
    passed += static_cast<Index>(!std::signbit(rest));
  }
  return first + (passed < kGroup ? passed : find_share(kGroup, target, share));
}

}  // namespace

template <class Real>
void sample(std::span<const std::complex<Real>> live, std::uint64_t seed,
            std::span<const Parity> outcome, std::span<std::uint64_t> out, Team& team) {
  const Index chunk =
      live.size() <= kFewAmplitudes ? 1 : std::max(kGroup, live.size() / kMaxChunks);
  const Cumulative chunks(running_sums(live, chunk, team), out.size(), team);
  const ParityTables outcome_at(outcome, std::countr_zero(live.size()));
  // The chunks of the next batch are on their way while those of this one are scanned.
  team.split(out.size(), chunk + kGroup, [&](Index first, Index last) {
    std::array<Cumulative::Batch, 2> batches;
    chunks.draw(seed, first, last, batches[0]);
    for (Index shot = first, turn = 0; shot < last; shot += Cumulative::kBatch, turn ^= 1) {
      const Cumulative::Batch& now = batches[turn];
      Cumulative::Batch& next = batches[turn ^ 1];
      chunks.draw(seed, shot + Cumulative::kBatch, last, next);
      for (Index i = 0; i < now.count; ++i) {
        Index address = now.items[i] * chunk;
        if (chunk > 1) {
          for (Index at = 0; i < next.count && at < kGroup; at += 64 / sizeof(live[0])) {
            __builtin_prefetch(&live[next.items[i] * chunk + at]);
          }
          address +=
              find_in_chunk(&live[address], chunk, now.targets[i] - chunks.before(now.items[i]));
        }
        out[shot + i] = outcome_at(address);
      }
    }
  });
}

template void sample(std::span<const std::complex<float>>, std::uint64_t, std::span<const Parity>,
                     std::span<std::uint64_t>, Team&);
template void sample(std::span<const std::complex<double>>, std::uint64_t, std::span<const Parity>,
                     std::span<std::uint64_t>, Team&);

}  // namespace qstride::kernels::cpu
