#include "kernels/cpu/probe_sweep.h"

#include <bit>

namespace qstride::kernels::cpu {
namespace {

// A longer run would lose digits in single precision, and a shorter one takes longer to add up than
// to read.
constexpr int kLongestRunBits = 6;
constexpr int kShortestRunBits = 4;

bool reads_three_axes(std::span<const Probe> probes) {
  if (probes.size() < 3 || probes[2].steps_before != probes[0].steps_before) return false;
  const Correlation& x = probes[0].correlation;
  const Correlation& y = probes[1].correlation;
  const Correlation& z = probes[2].correlation;
  const Index u = z.direction;
  const Index v = x.direction ^ u;
  return x.direction == y.direction && ((y.sign ^ z.sign) & ~kNegated) == 0 && flips(x.sign, u) &&
         flips(z.sign, u) && !flips(x.sign, v) && flips(z.sign, v);
}

Index cell_of_address(const Pass& pass, Index address) {
  Index cell = 0;
  for (int j = 0; j < pass.tile.size(); ++j) {
    if ((address & std::bit_floor(pass.tile[j])) != 0) cell |= bit(j);
  }
  return cell;
}

}  // namespace

void plan_probe_sweep(const Pass& pass, std::span<const Probe> probes, const Layout& layout,
                      ProbeSweep& sweep) {
  sweep.of_four = reads_three_axes(probes);
  const Index direction = probes[0].correlation.direction;
  ShortList<Index, 2> directions;
  if (sweep.of_four) directions.push_back(probes[2].correlation.direction);
  directions.push_back(sweep.of_four ? direction ^ directions[0] : direction);

  Subspace covered;
  sweep.scale = 2;
  for (int i = 0; i < directions.size(); ++i) {
    const Index cell = cell_of_address(pass, directions[i]);
    sweep.strides[i] = layout.offset(cell);
    sweep.shuffles |= layout.lane(cell) != 0;
    if (!covered.add(layout.pack_part(cell))) sweep.scale /= 2;
  }
  Vectors steady;  // The moves between columns, and in the end those that flip no sign.
  for (int j = layout.lane_bits(); j < layout.tile_bits(); ++j) {
    if (covered.add(bit(j))) steady.push_back(layout.first_in_pack(bit(j)));
  }

  const Vectors addresses = pass.position_addresses();
  Vectors signs;
  Vectors flipping;
  for (const Probe& probe : probes) {
    const int count = signs.size();
    const bool joins = sweep.of_four ? count < 3
                                     : count < kMaxSweepSums && steady.size() > kShortestRunBits &&
                                           probe.steps_before == probes[0].steps_before &&
                                           probe.correlation.direction == direction &&
                                           !reads_three_axes(probes.subspan(count));
    if (count > 0 && !joins) break;
    const Parity sign = pull_back(probe.correlation.sign, addresses);
    signs.push_back(sign);
    if (const Index move = keep_constant(steady, sign)) flipping.push_back(move);
    const int part = flips(probe.correlation.sign, direction) ? 1 : 0;
    sweep.sums.push_back({sweep.of_four ? count : part, sign & low_bits(layout.lane_bits())});
  }

  const auto signs_of = [&](Index move) { return flips(signs, move) << ProbeSweep::kSignShift; };
  sweep.origin = signs_of(kNegated);
  for (int i = 0; i < steady.size(); ++i) {
    (i < kLongestRunBits ? sweep.columns : sweep.runs).add(layout.offset(steady[i]));
  }
  for (const Index move : flipping) sweep.runs.add(layout.offset(move) | signs_of(move));
  for (int j = layout.tile_bits(); j < pass.address_bits; ++j) {
    sweep.tiles.push_back(signs_of(bit(j)));
  }
}

}  // namespace qstride::kernels::cpu
