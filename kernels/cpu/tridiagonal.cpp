// Each step takes off the last row by a reflection I - u u^H. Its effect on the other rows is owed
// until the next step reads them, so that a step goes through the triangle once.
//
// The triangle lies in *bands* of eight rows, each a run of squares up to and with the diagonal.
// They are dealt in turn to *hands*, whose number depends on the size alone. A hand has a sum of
// its own, and stays with one thread, in whose cache its bands then are. They lie together, since a
// thread that prefetched past the end of a band would take lines from another.
#include "kernels/cpu/tridiagonal.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "kernels/cpu/buffer.h"
#include "kernels/cpu/instruction_set.h"
#include "kernels/cpu/team.h"

namespace qstride::kernels::cpu {
namespace {

constexpr std::size_t kEight = Octet::kSize;
constexpr std::size_t kBandsOfAHand = 16;

class Reflector {
 public:
  Reflector(std::span<const Complex> matrix, std::size_t size, int threads)
      : team_(threads),
        vectors_((size + kEight - 1) / kEight),
        hands_((vectors_.size() + kBandsOfAHand - 1) / kBandsOfAHand),
        triangle_(vectors_.size() * (vectors_.size() + 1) / 2 * kEight * sizeof(Octet)),
        bands_(vectors_.size()) {
    auto* next = triangle_.as<Octet>();
    for (std::size_t number = 0; number < hands_.size(); ++number) {
      hands_[number].product.resize(bands_.size());
      for (std::size_t band = number; band < bands_.size(); band += hands_.size()) {
        bands_[band] = std::exchange(next, next + (band + 1) * kEight);
      }
    }
    for_bands(size, [&](std::size_t band, Hand& hand) {
      for (std::size_t i = band * kEight; i < (band + 1) * kEight; ++i) {
        for (std::size_t j = 0; j < (band + 1) * kEight; ++j) {
          const auto [low, high] = std::minmax(i, j);
          Complex entry = high < size ? matrix[high * size + low] : 0;
          if (j >= i) entry.imag(j == i ? 0 : -entry.imag());
          octet(i, j / kEight).set(j % kEight, entry);
          if (j <= i) hand.squares += std::norm(entry);
        }
      }
    });
    double squares = 0;
    for (const Hand& hand : hands_) squares += hand.squares;
    negligible_ = std::numeric_limits<double>::epsilon() * std::sqrt(squares);
  }

  // Takes off row m, the last. Returns its entries on the diagonal and beside it.
  std::pair<double, double> take_row(std::size_t m) {
    const double diagonal = copy_conjugate_to_u(m);
    const std::span used = std::span(vectors_).first(m / kEight + 1);
    std::array<double, kEight> squares{};
    for (const Reflections& own : used) {
      for (std::size_t j = 0; j < kEight; ++j) squares[j] += std::norm(own.u[j]);
    }
    const double norm = std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0));
    // Once the rank of a matrix is used up, the other rows cost nothing.
    const bool reflects = norm > negligible_;
    double scale = 0;
    if (reflects) {
      Octet& end = vectors_[(m - 1) / kEight].u;
      const Complex last = end[(m - 1) % kEight];
      const double pivot = std::abs(last);
      end.set((m - 1) % kEight, pivot > 0 ? last + last / pivot * norm : norm);
      scale = 1 / std::sqrt(norm * (norm + pivot));
    }
    for (Reflections& own : used) {
      for (std::size_t j = 0; j < kEight; ++j) own.u.set(j, scale * own.u[j]);
    }
    if (reflects || owes_) sweep(m);
    owes_ = reflects;
    return {diagonal, reflects ? norm : 0};
  }

 private:
  struct alignas(64) Hand {
    std::atomic<std::size_t> turns = 0;  // The calls of for_bands() that have taken it.
    std::vector<Octet> product;
    double squares = 0;
  };

  Octet& octet(std::size_t row, std::size_t square) const {
    return bands_[row / kEight][square * kEight + row % kEight];
  }

  // A thread takes its own hands, and then any that are left.
  template <class Work>
  void for_bands(std::size_t rows, Work work) {
    constexpr Index kCost = 4;  // Of an entry, in amplitudes that are streamed.
    const int workers = team_.workers_for(hands_.size(), kCost * rows * rows / 2);
    const std::size_t used = (rows + kEight - 1) / kEight;
    ++turns_;
    const auto take = [&](std::size_t number) {
      Hand& hand = hands_[number];
      if (hand.turns == turns_ || hand.turns.exchange(turns_) == turns_) return;
      std::fill_n(hand.product.begin(), used, Octet{});
      for (std::size_t band = number; band < used; band += hands_.size()) work(band, hand);
    };
    Team::run(workers, workers, [&](Index /*task*/, int worker) {
      for (std::size_t number = worker; number < hands_.size(); number += workers) take(number);
      for (std::size_t number = hands_.size(); number-- > 0;) take(number);
    });
  }

  // Of row m with what it owes, left of the diagonal. Returns the entry on the diagonal.
  double copy_conjugate_to_u(std::size_t m) {
    Reflections& end = vectors_[m / kEight];
    const Complex v = end.v[m % kEight];
    const Complex w = end.w[m % kEight];
    for (std::size_t square = 0; square <= m / kEight; ++square) {
      const Octet row = octet(m, square);
      Reflections& own = vectors_[square];
      for (std::size_t j = 0; j < kEight; ++j) {
        own.u.re[j] = row.re[j] + (v.real() * own.w.re[j] + v.imag() * own.w.im[j]) +
                      (w.real() * own.v.re[j] + w.imag() * own.v.im[j]);
        own.u.im[j] = (v.real() * own.w.im[j] - v.imag() * own.w.re[j]) +
                      (w.real() * own.v.im[j] - w.imag() * own.v.re[j]) - row.im[j];
      }
    }
    const double diagonal = end.u.re[m % kEight];
    for (std::size_t j = m % kEight; j < kEight; ++j) end.u.set(j, 0);
    return diagonal;
  }

  // Pays what the first rows owe. They then owe v = u and w = (u^H A u / 2) u - A u.
  void sweep(std::size_t rows) {
    for_bands(rows, [&](std::size_t band, Hand& hand) {
      reflect_band_(band, bands_[band], vectors_.data(), hand.product.data());
    });
    const std::span used = std::span(vectors_).first((rows + kEight - 1) / kEight);
    std::array<double, kEight> forms{};
    for (std::size_t band = 0; band < used.size(); ++band) {
      Octet sum{};
      for (const Hand& hand : hands_) {
        for (std::size_t j = 0; j < kEight; ++j) sum.set(j, sum[j] + hand.product[band][j]);
      }
      const Octet& u = used[band].u;
      for (std::size_t j = 0; j < kEight; ++j)
        forms[j] += u.re[j] * sum.re[j] + u.im[j] * sum.im[j];
      used[band].w = sum;
    }
    const double half = std::accumulate(forms.begin(), forms.end(), 0.0) / 2;
    for (Reflections& own : used) {
      own.v = own.u;
      for (std::size_t j = 0; j < kEight; ++j) own.w.set(j, half * own.u[j] - own.w[j]);
    }
    for (std::size_t j = rows; j % kEight != 0; ++j) used.back().w.set(j % kEight, 0);
  }

  const decltype(InstructionSet::reflect_band) reflect_band_ = instruction_sets()[0].reflect_band;
  Team team_;
  std::vector<Reflections> vectors_;
  std::vector<Hand> hands_;
  Buffer triangle_;
  std::vector<Octet*> bands_;
  std::size_t turns_ = 0;
  double negligible_ = 0;
  bool owes_ = false;
};

}  // namespace

Tridiagonal tridiagonalise(std::span<const Complex> matrix, int threads, const Poll& poll) {
  const auto size = static_cast<std::size_t>(std::lround(std::sqrt(matrix.size())));
  Reflector reflector(matrix, size, threads);
  Tridiagonal result;
  for (std::size_t m = size; m-- > 0;) {
    const double left = static_cast<double>(m) / static_cast<double>(size);
    if (poll) poll(1 - left * left * left);
    const auto [diagonal, beside] = reflector.take_row(m);
    result.diagonal.push_back(diagonal);
    if (m > 0) result.beside.push_back(beside);
  }
  return result;
}

}  // namespace qstride::kernels::cpu
