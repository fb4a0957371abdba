// Sums correlations as pairing.h describes. A task is one part of the pairs of one group and row.
#include <algorithm>
#include <array>
#include <vector>

#include "kernels/cpu/readout.h"
#include "kernels/pairing.h"
#include "kernels/wide_vectors.h"

namespace qstride::kernels::cpu {
namespace {

constexpr int kPairBlockBits = 8;
constexpr int kFewestPairsInPartBits = 13;
constexpr int kMostPartsBits = 8;

// Rows take turns beyond so many partial sums.
constexpr Index kMostPartialSums = bit(20);

template <class Real>
QSTRIDE_WIDE_VECTORS void correlate_part(const std::complex<Real>* state, const PairGroup& group,
                                         std::span<const PairTerm> terms, Index first, Index pairs,
                                         double* sums) {
  const Index size = std::min(pairs, bit(kPairBlockBits));
  const bool any_odd = std::ranges::any_of(terms, &PairTerm::odd);
  std::array<std::array<double, bit(kPairBlockBits)>, 2> block;
  std::fill_n(sums, terms.size(), 0.0);
  for (Index base = first; base < first + pairs; base += size) {
    for (Index i = 0; i < size; ++i) {
      const Index address = group.address(base + i);
      const std::complex<Real> a = state[address];
      const std::complex<Real> b = state[address ^ group.step];
      const auto [even, odd] = group.numbers(a.real(), a.imag(), b.real(), b.imag());
      block[0][i] = even;
      block[1][i] = odd;
    }
    for (int half = 0; half < (any_odd ? 2 : 1); ++half) {
      // The constant lets the short butterflies unroll.
      if (size == block[half].size()) {
        walsh_hadamard(block[half].data(), block[half].size());
      } else {
        walsh_hadamard(block[half].data(), size);
      }
    }
    for (std::size_t t = 0; t < terms.size(); ++t) {
      const double sum = block[terms[t].odd][terms[t].sign & (size - 1)];
      sums[t] += value_at(terms[t].sign, base) ? -sum : sum;
    }
  }
}

}  // namespace

template <class Real>
void correlate(const std::complex<Real>* state, int address_bits, int live_bits,
               std::span<const Correlation> correlations, std::span<double> out, Team& team) {
  const Pairing pairing(correlations, live_bits);
  const Index count = correlations.size();
  const Index parts = bit(std::clamp(live_bits - 1 - kFewestPairsInPartBits, 0, kMostPartsBits));
  const Index pairs = bit(live_bits - 1) / parts;
  const Index groups = pairing.groups.size();
  const Index rows = out.size() / count;
  const Index rows_at_once = std::clamp<Index>(kMostPartialSums / (parts * count), 1, rows);
  std::vector<double> partial(rows_at_once * parts * count);
  for (Index first_row = 0; first_row < rows; first_row += rows_at_once) {
    const Index some = std::min(rows_at_once, rows - first_row);
    team.split(some * parts * groups, 2 * pairs, [&](Index first, Index last) {
      for (Index task = first; task < last; ++task) {
        const PairGroup& group = pairing.groups[task % groups];
        const Index piece = task / groups;
        correlate_part(state + ((first_row + piece / parts) << address_bits), group,
                       std::span(pairing.terms).subspan(group.first, group.count),
                       piece % parts * pairs, pairs, &partial[piece * count + group.first]);
      }
    });
    std::ranges::fill(out.subspan(first_row * count, some * count), 0.0);
    for (Index piece = 0; piece < some * parts; ++piece) {
      double* const sums = &out[(first_row + piece / parts) * count];
      for (Index t = 0; t < count; ++t) sums[pairing.terms[t].slot] += partial[piece * count + t];
    }
  }
}

template void correlate(const std::complex<float>*, int, int, std::span<const Correlation>,
                        std::span<double>, Team&);
template void correlate(const std::complex<double>*, int, int, std::span<const Correlation>,
                        std::span<double>, Team&);

}  // namespace qstride::kernels::cpu
