// The two things that are left of a circuit once it is lowered. Their directions and parities are
// over *roots*: the addresses that the amplitudes had before the circuit's first pass.
#pragma once

#include <cstddef>
#include <span>
#include <variant>
#include <vector>

#include "gates/action.h"
#include "kernels/pass.h"
#include "simulator/schedule/qubit_map.h"

namespace qstride::schedule {

// An angle that is known only after planning: `rate` times the value of a symbol.
struct Turn {
  int symbol = Action::kNoSymbol;
  double rate = 0;

  bool is_symbolic() const { return symbol != Action::kNoSymbol; }
};

// Multiplies the amplitudes at which a parity is 1. It needs no direction of a tile. With a
// symbolic turn a, it multiplies those by exp(-i a) instead, and the others by exp(i a).
struct Phase {
  Parity parity = 0;
  Complex factor = 1;
  Turn turn{};
};

// A matrix chosen by selectors and applied under guards, as in a Step. With a symbolic turn a, it
// is cos(a) + sin(a) G, and `matrices` holds G.
struct Update {
  int width = 0;
  int selector_count = 0;
  std::vector<Index> masks;       // The directions, the coordinates, the selectors, the guards.
  std::vector<Complex> matrices;  // With a slot, those of each choice in turn.
  int slot = Action::kNoSlot;
  Turn turn{};
  std::span<const Complex> lent{};  // In place of `matrices`, only if it is too wide to fuse.

  std::size_t count_numbers() const { return matrices.size() + lent.size(); }

  std::span<const Complex> chosen(std::size_t choice) const {
    const std::size_t count = bit(2 * width + selector_count);
    return std::span(matrices).subspan(choice * count, count);
  }

  std::span<const Index> directions() const { return std::span(masks).first(width); }
  std::span<const Parity> parities() const { return std::span(masks).subspan(width); }
  std::span<const Parity> coordinates() const { return parities().first(width); }
  std::span<const Parity> selectors() const { return parities().subspan(width, selector_count); }
  std::span<const Parity> guards() const { return parities().subspan(width + selector_count); }
};

using Operation = std::variant<Phase, Update>;

// std::complex's own product spends most of its time looking for NaN.
inline Complex times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

// Zero but for the rounding of a few products, as cos(pi/2) is.
inline bool negligible(Complex z) { return z.real() * z.real() + z.imag() * z.imag() < 4e-30; }

}  // namespace qstride::schedule
