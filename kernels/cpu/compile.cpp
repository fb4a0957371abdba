#include "kernels/cpu/compile.h"

#include <algorithm>
#include <bit>
#include <span>

#include "kernels/cpu/column_frame.h"
#include "kernels/cpu/expand.h"
#include "kernels/cpu/layout.h"
#include "kernels/subspace.h"

namespace qstride::kernels::cpu {
namespace {

// Half of the smallest L1 cache in use: the rest is for coefficients.
constexpr std::size_t kBlockBytes = 16 << 10;

// How many steps a new twist looks ahead.
constexpr std::size_t kTwistHorizon = 24;

template <class Real>
class Compiler {
 public:
  Compiler(const Source& source, int lane_bits, Program<Real>& program)
      : source_(source),
        pass_(source.pass),
        program_(program),
        layout_(pass_.tile.size(), lane_bits, sizeof(Real)),
        block_bits_(std::min(pass_.tile.size(), std::countr_zero(kBlockBytes / 2 / sizeof(Real))) -
                    lane_bits) {}

  void run() {
    program_.stages.clear();
    program_.sweeps.clear();
    program_.sweeps.reserve(pass_.steps.size());
    program_.column_steps.clear();
    program_.probe_sweeps.clear();
    program_.numbers.clear();
    program_.load = transfer({});
    for (std::span<const Probe> probes = source_.probes; !probes.empty();) {
      add_steps(probes[0].steps_before);
      ProbeSweep& sweep = program_.probe_sweeps.emplace_back();
      plan_probe_sweep(pass_, probes, layout_, sweep);
      program_.stages.push_back({.probes = true});
      probes = probes.subspan(sweep.sums.size());
    }
    add_steps(pass_.steps.size());
    program_.store = transfer(pass_.source);
    program_.rearranges = !pass_.source.empty();
  }

 private:
  void add_steps(std::size_t end) {
    const std::span<const Step> all = pass_.steps;
    while (steps_added_ < end) {
      const std::span<const Step> steps = all.subspan(steps_added_);
      const int sweeps = add_sweeps(steps, end - steps_added_);
      if (sweeps == 0) add_column_step(steps.front());
      program_.stages.push_back({sweeps});
      steps_added_ += std::max(sweeps, 1);
    }
  }

  // Between the address of each position and the cell value_at(source, position).
  Transfer transfer(std::span<const Parity> source) const {
    const auto cell = [&](Index position) {
      return source.empty() ? position : flips(source, position);
    };
    const int lane_bits = layout_.lane_bits();
    Transfer result;
    if (!source.empty() || layout_.is_twisted()) result.lanes = Transfer::kShuffled;
    result.by_packs = true;
    for (int j = 0; j < lane_bits; ++j) {
      result.by_packs = result.by_packs && pass_.tile[j] == bit(j);
      if (cell(bit(j)) != bit(j)) result.lanes = Transfer::kScattered;
      result.lane_offsets.push_back(layout_.offset(cell(bit(j))));
    }
    Vectors order = unit_vectors(layout_.tile_bits());
    if (!result.by_packs || result.lanes == Transfer::kScattered) {
      // The neighbours in the state come first and then those in a pack, while both are in L1.
      Basis cells;
      for (const Index position : order) cells.add(cell(position));
      Basis near(unit_vectors(lane_bits));
      for (int j = 0; j < lane_bits; ++j) near.add(cells.expand(bit(j)).selection);
      for (const Index position : order) near.add(position);
      order = near.vectors();
    }
    for (const Index any : std::span(order).subspan(result.by_packs ? lane_bits : 0)) {
      const Index position = result.by_packs ? layout_.pack_part(any) : any;
      result.addresses.add(combine(pass_.tile, position));
      result.offsets.add(layout_.offset(cell(position)));
    }
    result.origin = layout_.offset(value_at(source, source_.first_position));
    for (int j = layout_.tile_bits(); j < pass_.address_bits; ++j) {
      result.tiles.push_back(layout_.offset(flips(source, bit(j))));
    }
    return result;
  }

  // Makes a stage of as many of the first steps as one can hold, and returns their number.
  int add_sweeps(std::span<const Step> steps, std::size_t most) {
    Subspace span;
    int count = 0;
    for (const Step& step : steps.first(most)) {
      if (count == kMaxStageSweeps || !is_sweep(step)) break;
      const int before = span.dimension();
      for (const Index direction : mixed_directions(step)) span.add(layout_.pack_part(direction));
      if (span.dimension() > block_bits_) {
        span.shrink_to(before);
        break;
      }
      ++count;
    }
    for (int j = layout_.lane_bits(); j < layout_.tile_bits(); ++j) span.add(bit(j));
    for (int i = 0; i < count; ++i) add_sweep(steps.subspan(i), span.rows());
    return count;
  }

  // The first block_bits_ of `packs` span a block, and the others count blocks.
  void add_sweep(std::span<const Step> steps, std::span<const Index> packs) {
    const ColumnFrame frame(steps.front(), layout_);
    Sweep& sweep = program_.sweeps.emplace_back();
    sweep.kind.pack_width = frame.pack_width();
    sweep.kind.lane_width = frame.directions().size() - frame.pack_width();
    for (int i = 0; i < frame.directions().size(); ++i) {
      sweep.strides[i] = layout_.offset(frame.directions()[i]);
      sweep.kind.retwists |= i < frame.pack_width() && layout_.lane(frame.directions()[i]) != 0;
    }
    const Layout before = layout_;
    if (sweep.kind.retwists) retwist(steps);

    const Vectors set_bits = expand(source_, steps.front(), frame, program_.numbers, sweep);
    const auto cursor = [&](Index cell, Index position) {
      return before.offset(cell) | flips(set_bits, position) << kOffsetBits;
    };
    const auto move = [&](Index direction) {
      return cursor(frame.move_between_columns(direction), direction);
    };
    sweep.origin ^= cursor(frame.first_cell(source_.first_position), 0);
    Subspace covered;
    for (int i = 0; i < frame.pack_width(); ++i) {
      covered.add(layout_.pack_part(frame.directions()[i]));
    }
    // The numbers of the sets are a cursor's high bits, so elimination clears them first.
    Subspace groups;
    for (const Index direction : packs.first(block_bits_)) {
      if (!covered.add(direction)) continue;
      const Cursor rest = groups.reduce(move(direction));
      if (sweep.kind.form == kSchmidt && sweep.spares.size() < sweep.kind.lane_width) {
        sweep.spares.push_back(rest);
      } else if (rest < bit(kOffsetBits)) {
        sweep.columns.add(rest);
      } else {
        groups.add(rest);
        sweep.groups.add(rest);
      }
    }
    for (const Index direction : packs.subspan(block_bits_)) sweep.blocks.add(move(direction));
    for (int j = layout_.tile_bits(); j < pass_.address_bits; ++j) {
      sweep.tiles.push_back(move(bit(j)));
    }
  }

  // Aligns the directions of the first step, and of as many later ones as can be.
  void retwist(std::span<const Step> steps) {
    Subspace aligned;
    for (const Step& step : steps.first(std::min(steps.size(), kTwistHorizon))) {
      if (aligned.dimension() == layout_.tile_bits() - layout_.lane_bits()) break;
      for (const Index direction : mixed_directions(step)) {
        if (layout_.pack_part(aligned.reduce(direction)) != 0) aligned.add(direction);
      }
    }
    layout_.align(aligned);
  }

  void add_column_step(const Step& step) {
    ColumnStep& result = program_.column_steps.emplace_back();
    result.step = &step;
    result.values = source_.values;
    Vectors free = unit_vectors(layout_.tile_bits());
    for (const Index cell : free) result.cell_offsets.push_back(layout_.offset(cell));
    for (const Index direction : step.directions) result.places.add(layout_.offset(direction));
    for (const Parity coordinate : step.coordinates) {
      result.conditions.push_back({coordinate ^ kNegated, keep_constant(free, coordinate)});
    }
    for (const Parity guard : step.guards) {
      result.conditions.push_back({guard, keep_constant(free, guard)});
    }
    Vectors selecting;
    for (const Parity selector : step.matrix.selectors) {
      if (const Index direction = keep_constant(free, selector)) selecting.push_back(direction);
    }
    free.append(selecting);
    for (const Index direction : free) {
      result.columns.add(direction);
      result.column_offsets.add(layout_.offset(direction));
    }
  }

  const Source& source_;
  const Pass& pass_;
  Program<Real>& program_;
  Layout layout_;
  int block_bits_;  // A block has 2^block_bits_ packs.
  std::size_t steps_added_ = 0;
};

}  // namespace

template <class Real>
void compile(const Source& source, int lane_bits, Program<Real>& program) {
  Compiler<Real>(source, lane_bits, program).run();
}

template void compile(const Source&, int, Program<float>&);
template void compile(const Source&, int, Program<double>&);

}  // namespace qstride::kernels::cpu
