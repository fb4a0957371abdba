// Deals the elements of a tile out to threads and steps.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/tensor/cuda/tiles/code.h"

namespace qstride::kernels::tensor::cuda::tiles {

// An axis of a tile, or several that follow each other in memory.
struct Line {
  int axis = 0;  // The outermost.
  int extent = 1;
  int last_extent = 1;  // In the last tile along that axis.
};

// `count` points of a line, `weight` apart.
struct Digit {
  int line = 0;
  int count = 1;
  int weight = 1;
};

using Digits = std::vector<Digit>;

int points(std::span<const Digit> digits);

// Cuts lines into digits, in order. Where a cut does not divide a line, the digits overshoot it.
class Walk {
 public:
  explicit Walk(std::vector<Line> lines) : lines_(std::move(lines)), dealt_(lines_.size(), 1) {}

  const std::vector<Line>& lines() const { return lines_; }

  static constexpr int kAll = 1 << 30;

  // The next digits, of the first so many lines, with at most `room` points in all.
  Digits deal(int room, int lines = kAll);
  // The points that are yet to be dealt of the first so many lines.
  int left(int lines = kAll) const;
  Digits deal_rest() { return deal(left()); }

  // The bit fields of a position's edge, once all is dealt.
  struct Fields {
    std::vector<std::uint32_t> units;  // By line; 0 for one that cannot be left.
    std::uint32_t bias = 0;
    std::uint32_t guard = kIdle;
    bool fit = true;
  };
  Fields fields() const;

 private:
  int rest(int line) const;
  Digits finish(int line, int lines, int dealt, int room) const;

  std::vector<Line> lines_;
  std::vector<int> dealt_;
};

// `unit` gives the position of a digit's second point.
template <class Position, class Unit>
void encode_threads(const Digits& digits, const Walk::Fields& fields, Unit unit,
                    Threads<Position>& threads) {
  threads.busy = points(digits);
  threads.guard = fields.guard;
  threads.first.edge = fields.bias;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    threads.radices[i] = Divisor(digits[i].count);
    threads.units[i] = unit(digits[i]);
  }
}

// Lists all the points of the digits, in a table that starts out as zeros, and fills the rest of
// it with idle steps.
template <class Position, class Unit>
void encode_steps(const Digits& digits, Unit unit, std::span<Position> table) {
  int listed = 1;
  for (const Digit& digit : digits) {
    const Position move = unit(digit);
    for (int i = listed; i < listed * digit.count; ++i) {
      table[i] = table[i - listed];
      table[i].add(move, 1);
    }
    listed *= digit.count;
  }
  for (Position& step : table.subspan(listed)) step.edge = kIdleStep;
}

}  // namespace qstride::kernels::tensor::cuda::tiles
