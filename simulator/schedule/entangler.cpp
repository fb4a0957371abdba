#include "simulator/schedule/entangler.h"

#include <cmath>
#include <numbers>

namespace qstride::schedule {
namespace {

constexpr double kRoot = 1 / std::numbers::sqrt2;
constexpr One kHadamard{kRoot, kRoot, kRoot, -kRoot};
constexpr One kFlip{0, 1, 1, 0};

One operator*(const One& left, const One& right) { return product(left.data(), right); }
One or_identity(const std::optional<One>& gate) { return gate.value_or(kIdentityOne); }

// Whether it takes each basis state to an even superposition, as a Hadamard does.
bool is_balanced(const One& gate) {
  return std::ranges::all_of(gate, [](Complex z) { return std::abs(std::norm(z) - 0.5) < 1e-14; });
}

bool is_cz_up_to_phases(const Two& gate) {
  const Complex even = times(gate[0], gate[15]);
  return !negligible(even) && negligible(even + times(gate[5], gate[10])) && mixing(gate) == 0;
}

// The unitary that takes (x, y) to (its length, 0).
One onto_zero(Complex x, Complex y) {
  if (negligible(x) && negligible(y)) return kIdentityOne;
  const double scale = 1 / std::sqrt(std::norm(x) + std::norm(y));
  return {scale * std::conj(x), scale * std::conj(y), -scale * y, scale * x};
}

}  // namespace

bool turn_into_cz(Singles& before, Two& gate, Singles& after) {
  if (std::ranges::count_if(gate, negligible) != 8) return false;
  for (const int side : {0, 1}) {
    Two turned = kIdentityTwo;
    apply_on(side, kHadamard, turned);
    turned = product(gate.data(), turned);
    apply_on(side, kHadamard, turned);
    const bool flips_other = negligible(turned[0]);
    if (flips_other) apply_on(1 - side, kFlip, turned);
    if (!is_cz_up_to_phases(turned)) continue;
    gate = turned;
    before[side] = kHadamard * or_identity(before[side]);
    after[side] = kHadamard;
    if (flips_other) after[1 - side] = kFlip;
    return true;
  }
  return false;
}

// For any phase gate D on the target, cz = D^H H cx H D. D is chosen to undo a balanced neighbour.
void turn_cz_into_cx(Singles& before, Two& gate, Singles& after) {
  if (!is_cz_up_to_phases(gate)) return;
  const std::array<One, 2> later{
      or_identity(after[0]) * One{gate[0], 0, 0, gate[5]},
      or_identity(after[1]) *
          One{1, 0, 0, times(gate[10], std::conj(gate[0])) / std::norm(gate[0])}};
  int target = -1;
  int best_gain = 0;
  std::array<One, 2> best{};
  for (const int side : {0, 1}) {
    const One earlier = or_identity(before[side]);
    if (!is_balanced(earlier) && !is_balanced(later[side])) continue;
    const Complex phase =
        is_balanced(earlier) ? earlier[0] / earlier[2] : later[side][1] / later[side][0];
    const Complex unit = phase / std::abs(phase);
    const std::array<One, 2> turned{kHadamard * One{1, 0, 0, unit} * earlier,
                                    later[side] * One{1, 0, 0, std::conj(unit)} * kHadamard};
    // The gates after it count less: more may be yet to come.
    const int gain =
        3 * (mixing(earlier) - mixing(turned[0])) + 2 * (mixing(later[side]) - mixing(turned[1]));
    if (gain > best_gain) {
      target = side;
      best_gain = gain;
      best = turned;
    }
  }
  if (target < 0) return;
  before[target] = best[0];
  after[target] = best[1];
  after[1 - target] = later[1 - target];
  gate = kCx[target];
}

void turn_into_schmidt_form(Two& gate, Singles& after) {
  // Where each entry is real or imaginary the gate is cheaper still, and so may its neighbours be.
  const auto is_complex = [](Complex z) { return !negligible(z.real() * z.imag()); };
  if (mixing(gate) < 2 || std::ranges::none_of(gate, is_complex)) return;
  const auto image = [&](std::size_t index) { return gate[4 * index]; };
  const auto take_out = [&](int side, const One& turn) {
    apply_on(side, turn, gate);
    after[side] = {std::conj(turn[0]), std::conj(turn[2]), std::conj(turn[1]), std::conj(turn[3])};
  };

  // The lower qubit's state has this Bloch vector, which is turned to the pole.
  const Complex xy =
      2.0 * (times(std::conj(image(0)), image(1)) + times(std::conj(image(2)), image(3)));
  const double z =
      std::norm(image(0)) - std::norm(image(1)) + std::norm(image(2)) - std::norm(image(3));
  const double length = std::sqrt(z * z + std::norm(xy));
  take_out(0, z >= 0 ? onto_zero(length + z, xy) : onto_zero(std::conj(xy), length - z));

  One turn = onto_zero(image(0), image(2));
  if (const Complex s = times(turn[2], image(1)) + times(turn[3], image(3)); !negligible(s)) {
    turn = One{1, 0, 0, std::conj(s) / std::sqrt(std::norm(s))} * turn;
  }
  take_out(1, turn);
}

}  // namespace qstride::schedule
