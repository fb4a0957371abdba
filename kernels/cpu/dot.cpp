#include "kernels/cpu/dot.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "kernels/cpu/team.h"

namespace qstride::kernels::cpu {
namespace {

// A group is read with the offsets of a table, while the one some way ahead is prefetched.
constexpr int kDotGroupBits = 6;
constexpr Index kDotGroupsAhead = 4;
constexpr int kDotTaskBits = 10;  // In groups.

using Pair = double __attribute__((vector_size(16)));

template <class Real>
class DotReader {
 public:
  DotReader(const DotOperand& operand, int group_bits)
      : amplitudes_(static_cast<const std::complex<Real>*>(operand.amplitudes)),
        origin_(operand.range.origin),
        between_(operand.range.columns.subspan(group_bits)) {
    constexpr Index kLine = 64 / sizeof(std::complex<Real>);
    for (Index i = 0; i < bit(group_bits); ++i) {
      offsets_[i] = combine(operand.range.columns, i);
      const Index line = offsets_[i] & ~(kLine - 1);
      if (std::ranges::find(lines_, line) == lines_.end()) lines_.push_back(line);
    }
  }

  Index first(Index group) const { return origin_ ^ combine(between_, group); }

  void prefetch(Index group) const {
    const Index start = first(group);
    for (const Index line : lines_) __builtin_prefetch(amplitudes_ + (start ^ line));
  }

  Pair read(Index start, Index i) const {
    const std::complex<Real>& amplitude = amplitudes_[start ^ offsets_[i]];
    return Pair{amplitude.real(), amplitude.imag()};
  }

 private:
  const std::complex<Real>* amplitudes_;
  Index origin_;
  std::span<const Index> between_;
  std::array<Index, bit(kDotGroupBits)> offsets_{};
  std::vector<Index> lines_;
};

template <class BraReal, class KetReal>
Complex dot_of(const DotOperand& bra, const DotOperand& ket, int threads, const Poll& poll) {
  const int bits = static_cast<int>(bra.range.columns.size());
  const int group_bits = std::min(bits, kDotGroupBits);
  const int task_bits = std::min(bits - group_bits, kDotTaskBits);
  const DotReader<BraReal> bras(bra, group_bits);
  const DotReader<KetReal> kets(ket, group_bits);
  std::vector<Complex> sums(bit(bits - group_bits - task_bits));
  const auto sum_task = [&](Index task, int /*worker*/) {
    Complex sum = 0;
    const Index end = (task + 1) << task_bits;
    for (Index group = task << task_bits; group < end; ++group) {
      bras.prefetch(std::min(group + kDotGroupsAhead, end - 1));
      kets.prefetch(std::min(group + kDotGroupsAhead, end - 1));
      const Index in_bra = bras.first(group);
      const Index in_ket = kets.first(group);
      Pair straight{};
      Pair crossed{};
      for (Index i = 0; i < bit(group_bits); ++i) {
        const Pair a = bras.read(in_bra, i);
        const Pair b = kets.read(in_ket, i);
        straight += a * b;
        crossed += a * Pair{b[1], b[0]};
      }
      sum += Complex(straight[0] + straight[1], crossed[0] - crossed[1]);
    }
    sums[task] = sum;
  };
  Team::run(Team(threads).workers_for(sums.size(), bit(bits)), sums.size(), sum_task, poll);
  return std::accumulate(sums.begin(), sums.end(), Complex());
}

}  // namespace

Complex dot(const DotOperand& bra, const DotOperand& ket, int threads, const Poll& poll) {
  if (bra.precision == ket.precision) {
    return bra.precision == Precision::kSingle ? dot_of<float, float>(bra, ket, threads, poll)
                                               : dot_of<double, double>(bra, ket, threads, poll);
  }
  return bra.precision == Precision::kSingle
             ? dot_of<float, double>(bra, ket, threads, poll)
             : std::conj(dot_of<float, double>(ket, bra, threads, poll));
}

}  // namespace qstride::kernels::cpu
