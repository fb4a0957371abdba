#include "tests/support/pass_reference.h"

#include <algorithm>
#include <vector>

namespace qstride::test {
namespace {

using kernels::bit;
using kernels::Choice;
using kernels::combine;
using kernels::Complex;
using kernels::Index;
using kernels::Parity;
using kernels::Pass;
using kernels::Step;
using kernels::value_at;

// Cell c of `tile` has the position first | c.
void run_step(const Step& step, const Complex* values, Index first, std::vector<Complex>& tile) {
  const Index places = bit(step.width());
  std::vector<Index> cells(places);
  std::vector<Complex> column(places);
  for (Index cell = 0; cell < tile.size(); ++cell) {
    const Index position = first | cell;
    const auto holds = [&](Parity guard) { return value_at(guard, position); };
    if (value_at(step.coordinates, position) != 0 || !std::ranges::all_of(step.guards, holds)) {
      continue;
    }
    const auto chosen = [&](const Choice& choice, Index length) {
      return choice.in(values) + value_at(choice.selectors, position) * length;
    };
    for (Index place = 0; place < places; ++place) {
      cells[place] = cell ^ combine(step.directions, place);
      column[place] = tile[cells[place]];
      for (const Choice& table : step.tables) column[place] *= chosen(table, places)[place];
    }
    for (Index row = 0; row < places; ++row) {
      Complex result = column[row];
      if (step.has_matrix) {
        const Complex* entries = chosen(step.matrix, places * places) + row * places;
        result = 0;
        for (Index place = 0; place < places; ++place) result += entries[place] * column[place];
      }
      tile[cells[row]] = result;
    }
  }
}

void run_row(const Pass& pass, const Complex* values, Index rank, Complex* row) {
  const int tile_bits = pass.tile.size();
  std::vector<Complex> tile(bit(tile_bits));
  for (Index number = 0; number < bit(pass.address_bits - tile_bits); ++number) {
    const Index first = rank << pass.address_bits | number << tile_bits;
    const Index outer = kernels::deposit(number, pass.outer_mask());
    for (Index cell = 0; cell < tile.size(); ++cell) {
      const Index address = combine(pass.tile, cell) ^ outer;
      if (pass.live_bits == 0) {
        tile[cell] = address == 0 && rank == 0 ? 1 : 0;
      } else {
        tile[cell] = address < bit(pass.live_bits) ? row[address] : 0;
      }
    }
    for (const Step& step : pass.steps) run_step(step, values, first, tile);
    for (Index cell = 0; cell < tile.size(); ++cell) {
      row[combine(pass.tile, cell) ^ outer] =
          tile[pass.source.empty() ? cell : value_at(pass.source, first | cell)];
    }
  }
}

}  // namespace

void run_pass_reference(const kernels::Shape& shape, const Pass& pass,
                        const kernels::Coefficients& coefficients, std::span<Complex> state) {
  for (Index row = 0; row < shape.rows; ++row) {
    std::vector<Complex> values = coefficients.values;
    for (const kernels::Patch& patch : coefficients.patches) {
      if (patch.row != row) continue;
      std::copy_n(&coefficients.patch_values[patch.from], patch.count, &values[patch.offset]);
    }
    run_row(pass, values.data() + row * coefficients.row_stride, shape.rank,
            &state[row << shape.address_bits]);
  }
}

}  // namespace qstride::test
