#include "simulator/branch/row_passes.h"

#include <bit>
#include <utility>

#include "simulator/schedule/placement.h"

namespace qstride::branch {
namespace {

using namespace schedule;

// A pass of one step with a matrix, whose tile holds the lowest addresses and some directions.
struct LonePass {
  LonePass(Statevector& state, std::span<const Index> directions)
      : placement(state.map.live_bits),
        positions(placement.open(tile_of(state, directions), pass)) {
    pass.unitary = false;
    pass.steps.emplace_back().has_matrix = true;
    state.map = placement.locate(state.map);
  }

  static Subspace tile_of(const Statevector& state, std::span<const Index> directions) {
    Subspace tile(directions);
    for (int b = 0; tile.dimension() < state.engine.limits().tile_bits; ++b) tile.add(bit(b));
    return tile;
  }

  void run(Statevector& state, std::vector<Complex> numbers, const Poll& poll) const {
    const Step& step = pass.steps[0];
    const std::size_t stride = bit(2 * step.width() + step.matrix.selectors.size());
    state.backend->run(pass, {std::move(numbers), stride}, poll);
  }

  Pass pass;
  Placement placement;
  Positions positions;
};

Parity live_part(const QubitMap& map, int wire) {
  return map.parities[wire] & low_bits(map.live_bits);
}

}  // namespace

void apply_by_row(Statevector& state, std::span<const int> wires, std::vector<Complex> matrices,
                  const Poll& poll) {
  Vectors directions;
  Vectors coordinates;
  for (const int wire : wires) {
    directions.push_back(state.map.directions[wire]);
    coordinates.push_back(state.map.parities[wire]);
  }
  LonePass lone(state, directions);
  Step& step = lone.pass.steps[0];
  for (const Index root : directions) step.directions.push_back(lone.positions.direction(root));
  for (const Parity parity : coordinates) step.coordinates.push_back(lone.positions.parity(parity));
  lone.run(state, std::move(matrices), poll);
}

void scale_by_row(Statevector& state, int wire, std::vector<Complex> factors, const Poll& poll) {
  const Parity parity = state.map.parities[wire];
  LonePass lone(state, {});
  lone.pass.steps[0].matrix.selectors.push_back(lone.positions.parity(parity));
  lone.run(state, std::move(factors), poll);
}

bool can_halve(const Statevector& state, int wire) {
  return state.map.live_bits > state.engine.limits().tile_bits && live_part(state.map, wire) != 0;
}

// The store moves the amplitudes at which the top address bit is `wrong` along one direction, so
// that this bit comes to tell the half that is dropped from the half that is kept.
void halve(Statevector& state, int wire, bool value, std::vector<Complex> factors,
           const Poll& poll) {
  QubitMap& map = state.map;
  const Index top = bit(map.live_bits - 1);
  const Parity varying = live_part(map, wire);
  const Parity wrong = varying ^ top ^ (value_at(map.parities[wire], 0) != value ? kNegated : 0);
  const Index direction = top | (flips(varying, top) ? 0 : bit(std::countr_zero(varying)));

  LonePass lone(state, {&direction, 1});
  const Index cells = lone.positions.direction(direction);
  for (int cell = 0; cell < lone.pass.tile.size(); ++cell) {
    lone.pass.source.push_back(bit(cell) ^
                               (flips(cells, bit(cell)) ? lone.positions.parity(wrong) : 0));
  }
  lone.run(state, std::move(factors), poll);

  follow_move(map.parities, wrong, direction);
  for (Index& step : map.directions) step ^= flips(wrong, step) ? direction : 0;
  --map.live_bits;
}

}  // namespace qstride::branch
