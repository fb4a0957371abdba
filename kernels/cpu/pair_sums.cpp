#include "kernels/cpu/pair_sums.h"

#include <algorithm>
#include <array>

#include "kernels/wide_vectors.h"

namespace qstride::kernels::cpu {
namespace {

constexpr int kPairBlockBits = 8;

// A block is a row of quads, the numbers of four neighbouring pairs. Signs within a quad are left
// until all blocks are summed.
constexpr int kQuadBits = 2;
using Quad [[gnu::vector_size(32)]] = double;
using QuadNumbers = std::array<Quad, 2>;  // As PairGroup::numbers() gives them.

// Calls `visit` with each subset of the bits of `mask`.
void for_subsets(Index mask, auto visit) {
  Index subset = 0;
  do {
    visit(subset);
    subset = (subset - mask) & mask;
  } while (subset != 0);
}

// The parts of the first ends of two neighbouring pairs, and those of their second ends.
template <class Real>
void load_ends(const std::complex<Real>* state, Index address, Index step, Index size, Quad& a,
               Quad& b) {
  const auto* low = reinterpret_cast<const Real*>(state + address);
  const auto* high =
      reinterpret_cast<const Real*>(state + (address ^ (step == 1 && size > 1 ? 2 : step & ~1)));
  a = Quad{low[0], low[1], low[2], low[3]};
  b = Quad{high[0], high[1], high[2], high[3]};
  if (step % 2 == 0) return;
  const Quad first = a;
  if (step == 1) a = __builtin_shufflevector(first, b, 0, 1, 4, 5);
  b = step == 1 ? __builtin_shufflevector(first, b, 2, 3, 6, 7)
                : __builtin_shufflevector(b, b, 2, 3, 0, 1);
}

// Sums the quads `first` + each subset of `folded`. The odd numbers are right only with `any_odd`.
// In a block of fewer than four pairs, the missing ones repeat the others.
template <class Real>
void sum_quads(const std::complex<Real>* state, const PairGroup& group, Index size, Index first,
               Index folded, bool any_odd, QuadNumbers& sums) {
  const Index second_half = group.address(2 & (size - 1));
  std::array<Quad, 2> u{};
  std::array<Quad, 2> v{};
  for_subsets(group.address(folded), [&, origin = group.address(first)](Index subset) {
#pragma GCC unroll 2
    for (Index half = 0; half < 2; ++half) {
      Quad a;
      Quad b;
      load_ends(state, origin | subset | half * second_half, group.step, size, a, b);
      if (group.diagonal) {
        u[half] += a * a;
        v[half] += b * b;
      } else {
        u[half] += a * b;
        if (any_odd) v[half] += a * __builtin_shufflevector(b, b, 1, 0, 3, 2);
      }
    }
  });
  const Quad u_sum = __builtin_shufflevector(u[0], u[1], 0, 4, 2, 6) +
                     __builtin_shufflevector(u[0], u[1], 1, 5, 3, 7);
  const Quad v_real = __builtin_shufflevector(v[0], v[1], 0, 4, 2, 6);
  const Quad v_imaginary = __builtin_shufflevector(v[0], v[1], 1, 5, 3, 7);
  sums[0] = u_sum + (group.diagonal ? v_real + v_imaginary : u_sum);
  sums[1] = group.diagonal ? u_sum - (v_real + v_imaginary) : 2 * (v_imaginary - v_real);
}

// Only the bits of a block that some sign reads are transformed. The others are summed at once.
template <class Real>
QSTRIDE_WIDE_VECTORS void add_pairs_of(const std::complex<Real>* state, const PairGroup group,
                                       std::span<const PairTerm> terms, const PairRange range,
                                       double* sums) {
  constexpr std::array kSigns{1.0, -1.0};
  constexpr std::array<Index, 4> kLanePairs{0, 2, 1, 3};
  const Index size = std::min(range.count, bit(kPairBlockBits));
  const Index quads = (size - 1) & ~low_bits(kQuadBits);
  bool any_odd = false;
  Index read = 0;
  std::array<Quad, Pairing::kMostTerms> totals;
  for (std::size_t t = 0; t < terms.size(); ++t) {
    any_odd = any_odd || terms[t].odd != 0;
    read |= terms[t].sign & quads;
    totals[t] = Quad{};
  }
  const bool is_plain = !group.diagonal && !any_odd && group.step % 2 == 0;
  std::array<QuadNumbers, bit(kPairBlockBits - kQuadBits)> block;
  for (Index base = range.first; base < range.first + range.count; base += size) {
    for_subsets(read, [&](Index i) {
      QuadNumbers& numbers = block[i >> kQuadBits];
      if (is_plain) {  // The constants leave its loop without a branch.
        const PairGroup plain{group.step & ~Index{1}, group.below};
        sum_quads(state, plain, size, base | i, quads ^ read, false, numbers);
      } else {
        sum_quads(state, group, size, base | i, quads ^ read, any_odd, numbers);
      }
    });
    for (Index rest = read >> kQuadBits; rest != 0; rest &= rest - 1) {
      const Index across = rest & -rest;
      for_subsets(read >> kQuadBits ^ across, [&](Index i) {
#pragma GCC unroll 2
        for (int odd = 0; odd < 2; ++odd) {
          const Quad high = block[i | across][odd];
          block[i | across][odd] = block[i][odd] - high;
          block[i][odd] += high;
        }
      });
    }
    for (std::size_t t = 0; t < terms.size(); ++t) {
      totals[t] += kSigns[value_at(terms[t].sign, base | range.above) ? 1 : 0] *
                   block[(terms[t].sign & quads) >> kQuadBits][terms[t].odd];
    }
  }
  for (std::size_t t = 0; t < terms.size(); ++t) {
    for (Index lane = 0; lane < kLanePairs.size(); ++lane) {
      if (kLanePairs[lane] >= size) continue;
      sums[t] += kSigns[flips(terms[t].sign, kLanePairs[lane]) ? 1 : 0] * totals[t][lane];
    }
  }
}

}  // namespace

template <class Real>
void add_pairs(const std::complex<Real>* state, const Pairing& pairing, const PairGroup& group,
               const PairRange& range, double* sums) {
  add_pairs_of(state, group, std::span(pairing.terms).subspan(group.first, group.count), range,
               sums + group.first);
}

template void add_pairs(const std::complex<float>*, const Pairing&, const PairGroup&,
                        const PairRange&, double*);
template void add_pairs(const std::complex<double>*, const Pairing&, const PairGroup&,
                        const PairRange&, double*);

}  // namespace qstride::kernels::cpu
