// Sums probabilities over a range. The low bits of an item count within a block, whose addresses
// are close together. A task adds up blocks item by item, and folds the sums into outcomes once.
#include <algorithm>
#include <array>
#include <vector>

#include "kernels/cpu/readout.h"
#include "kernels/cpu/walk.h"

namespace qstride::kernels::cpu {
namespace {

constexpr int kSumBlockBits = 10;

// If the kept bits make fewer tasks, each outcome is summed in parts.
constexpr int kTaskBits = 8;

// A part spans at least so many bits of blocks, which pays for its fold.
constexpr int kPartBits = 4;

}  // namespace

template <class Real>
void marginal(const std::complex<Real>* state, const AffineRange& range, Index kept,
              std::span<double> out, Team& team) {
  const int bits = static_cast<int>(range.columns.size());
  if (out.size() == bit(bits)) {
    return gather_probabilities(state, range, out.data(), team);
  }
  const int block_bits = std::min(bits, kSumBlockBits);
  const Walk addresses(range.columns.first(block_bits));
  Walk outcomes;
  int low_kept = 0;
  for (int j = 0; j < block_bits; ++j) outcomes.add((kept & bit(j)) != 0 ? bit(low_kept++) : 0);

  Vectors task_columns;
  Vectors summed_columns;
  for (int j = block_bits; j < bits; ++j) {
    ((kept & bit(j)) != 0 ? task_columns : summed_columns).push_back(range.columns[j]);
  }
  Index parts = 1;
  for (; task_columns.size() < kTaskBits && summed_columns.size() > kPartBits; parts *= 2) {
    task_columns.push_back(summed_columns.take(summed_columns.size() - 1));
  }
  std::vector<double> partial(parts > 1 ? parts * out.size() : 0);
  double* const results = parts > 1 ? partial.data() : out.data();

  const Index blocks = bit(summed_columns.size());
  team.split(bit(task_columns.size()), blocks << block_bits, [&](Index first, Index last) {
    std::array<double, 1 << kSumBlockBits> sums;
    for (Index task = first; task < last; ++task) {
      std::fill_n(sums.begin(), addresses.size(), 0.0);
      const Index origin = range.origin ^ combine(task_columns, task);
      for (Index block = 0; block < blocks; ++block) {
        double* sum = sums.data();
        for (const Index address : addresses.from(origin ^ combine(summed_columns, block))) {
          *sum++ += probability(state[address]);
        }
      }
      double* const result = results + (task << low_kept);
      std::fill_n(result, bit(low_kept), 0.0);
      const double* sum = sums.data();
      for (const Index outcome : outcomes.from(0)) result[outcome] += *sum++;
    }
  });
  if (parts == 1) return;
  std::ranges::fill(out, 0.0);
  for (Index i = 0; i < partial.size(); ++i) out[i & (out.size() - 1)] += partial[i];
}

template void marginal(const std::complex<float>*, const AffineRange&, Index, std::span<double>,
                       Team&);
template void marginal(const std::complex<double>*, const AffineRange&, Index, std::span<double>,
                       Team&);

}  // namespace qstride::kernels::cpu
