#include "kernels/cpu/direct.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/cpu/column_frame.h"
#include "kernels/guards.h"
#include "kernels/subspace.h"

namespace qstride::kernels::cpu {
namespace {

// Each coordinate and selector can double the coefficients to write out.
constexpr int kMaxDirectParities = 4;

// So many guards may only tell apart the amplitudes of one cache line.
constexpr int kGuardsWithinLine = 3;

constexpr int kPartColumnBits = 6;

bool can_run_directly(const Step& step) {
  int parities = step.width() + step.matrix.selectors.size();
  for (const Choice& table : step.tables) parities += table.selectors.size();
  return std::ssize(mixed_directions(step)) <= kMaxSweepWidth && parities <= kMaxDirectParities;
}

// The numbers of the lane that holds `position`. `moves` take its place to those of the others.
template <class Real>
void write_lane(const Source& source, const Step& step, const DirectStep& direct,
                const std::array<Index, 1 << kMaxSweepWidth>& moves, Index position, bool acts,
                Index reals, Real* out) {
  const int width = step.width();
  const Index own = value_at(step.coordinates, position);
  const Complex* const matrix =
      source.values + step.matrix.offset + (value_at(step.matrix.selectors, position) << 2 * width);
  for (Index row = 0; row < bit(direct.vector_width); ++row) {
    for (Index column = 0; column < bit(direct.width); ++column, out += 2 * reals) {
      const Index place = own ^ moves[column];
      Complex entry = row == column ? 1 : 0;
      if (acts) {
        if (step.has_matrix) entry = matrix[(own ^ moves[row]) << width | place];
        for (const Choice& table : step.tables) {
          entry *=
              source.values[table.offset + (value_at(table.selectors, position) << width) + place];
        }
      }
      out[0] = out[1] = static_cast<Real>(entry.real());
      out[reals] = static_cast<Real>(-entry.imag());
      out[reals + 1] = static_cast<Real>(entry.imag());
    }
  }
}

}  // namespace

bool suits_direct_steps(const Pass& pass, int lane_bits) {
  if (lane_bits < 0 || pass.tile.size() < lane_bits || pass.live_bits != pass.address_bits ||
      pass.live_bits == 0 || !pass.source.empty() ||
      (lane_bits > 0 && pass.tile[lane_bits - 1] != bit(lane_bits - 1))) {
    return false;
  }
  Index touched = 0;  // In all, where the state is 2^32.
  for (const Step& step : pass.steps) {
    const int guards = static_cast<int>(step.guards.size());
    touched += bit(32 - std::clamp(guards - kGuardsWithinLine, 0, 32));
    if (touched > bit(32) || !can_run_directly(step)) return false;
  }
  return true;
}

template <class Real>
void compile_direct(const Source& source, const Step& step, int lane_bits, Program<Real>& program) {
  const Pass& pass = source.pass;
  DirectStep& direct = program.direct;
  Vectors free = unit_vectors(pass.address_bits);
  const std::optional<Index> passing = pass_guards(step.guards, free, source.first_position);
  direct.part_count = 0;
  if (!passing) return;
  const Index origin = *passing & ~low_bits(lane_bits);

  // The directions that lead to another vector come first.
  Subspace reached(unit_vectors(lane_bits));
  Vectors directions;
  Vectors in_lanes;
  for (const Index direction : mixed_directions(step)) {
    (reached.add(direction) ? directions : in_lanes).push_back(direction);
  }
  direct.vector_width = directions.size();
  directions.append(in_lanes);
  direct.width = directions.size();
  std::array<Index, 1 << kMaxSweepWidth> moves{};
  for (Index place = 0; place < bit(direct.width); ++place) {
    const Index direction = combine(directions, place);
    moves[place] = flips(step.coordinates, direction);
    direct.places[place] = combine(pass.tile, direction);
  }
  for (const Index direction : free) reached.add(direction);
  const auto between = std::span(reached.rows()).subspan(lane_bits + direct.vector_width);

  // The parities that vary between columns, and do not follow from earlier ones, number the sets.
  Vectors steady;
  Vectors numbering;
  Vectors changing;
  steady.append(between);
  const auto watch = [&](std::span<const Parity> parities) {
    for (const Parity parity : parities) {
      if (const Index direction = keep_constant(steady, parity)) {
        numbering.push_back(parity);
        changing.push_back(direction);
      }
    }
  };
  watch(step.coordinates);
  watch(step.matrix.selectors);
  watch(step.guards);
  for (const Choice& table : step.tables) watch(table.selectors);

  const Index reals = bit(lane_bits + 1);
  const Index set_size = 2 * reals << direct.vector_width << direct.width;
  program.numbers.clear();
  program.numbers.extend(set_size << numbering.size());
  for (Index i = 0; i < bit(numbering.size()); ++i) {
    const Index direction = combine(changing, i);
    Real* const set = program.numbers.data() + flips(numbering, direction) * set_size;
    for (Index lane = 0; lane < bit(lane_bits); ++lane) {
      const Index position = origin ^ direction ^ lane;
      const bool acts =
          std::ranges::all_of(step.guards, [&](Parity guard) { return value_at(guard, position); });
      write_lane(source, step, direct, moves, position, acts, reals, set + 2 * lane);
    }
  }

  const bool is_one_tile = pass.tile.size() == pass.address_bits;
  const Vectors addresses = is_one_tile ? Vectors() : pass.position_addresses();
  const auto address = [&](Index position) {
    return is_one_tile ? position : combine(addresses, position);
  };
  direct.origin = address(origin ^ source.first_position);
  direct.columns = {};
  direct.parts.clear();
  for (int i = 0; const Index direction : between) {
    const Cursor move = address(direction) | flips(numbering, direction) << DirectStep::kSetShift;
    i++ < kPartColumnBits ? direct.columns.add(move) : direct.parts.push_back(move);
  }
  direct.part_count = bit(direct.parts.size());
  direct.part_amplitudes = direct.columns.size() << lane_bits << direct.vector_width;
}

template void compile_direct(const Source&, const Step&, int, Program<float>&);
template void compile_direct(const Source&, const Step&, int, Program<double>&);

}  // namespace qstride::kernels::cpu
