#include "kernels/cuda/encode.h"

#include <algorithm>
#include <new>
#include <utility>

#include "kernels/cuda/probe_steps.h"
#include "kernels/cuda/threads.h"
#include "kernels/errors.h"
#include "kernels/guards.h"
#include "kernels/subspace.h"

namespace qstride::kernels::cuda {
namespace {

// Of the probes' sums, over all rows.
constexpr int kCopyBits = 5;

// `word_of` is linear. It gets a direction, or a position with kNegated set.
template <class WordOf>
Layout lay_out(const Pass& pass, Index origin, std::span<const Index> threads,
               std::span<const Index> registers, WordOf word_of) {
  Layout layout;
  layout.lanes[0] = word_of(origin | kNegated);
  for (int b = 0; b < kLaneBits; ++b) {
    const Word word = word_of(threads[b]);
    for (Index lane = 0; lane < bit(b); ++lane) {
      layout.lanes[lane | bit(b)] = layout.lanes[lane] ^ word;
    }
  }
  auto* shared =
      std::ranges::transform(threads.subspan(kLaneBits), layout.shared.begin(), word_of).out;
  for (int b = pass.tile.size(); b < pass.address_bits; ++b) *shared++ = word_of(bit(b));
  std::ranges::transform(registers, layout.registers.begin(), word_of);
  return layout;
}

// `column_of` is linear.
template <class ColumnOf>
Walk make_walk(std::span<const Index> threads, std::span<const Index> accesses,
               ColumnOf column_of) {
  Walk walk;
  std::ranges::transform(threads, walk.threads.begin(), column_of);
  for (Index i = 0; i < bit(static_cast<int>(accesses.size())); ++i) {
    walk.accesses[i] = column_of(combine(accesses, i));
  }
  return walk;
}

Form matrix_form(StepKind kind) {
  switch (kind) {
    case StepKind::kTensor:
      return Form::kFragments;
    case StepKind::kWarpGroup:
      return Form::kCoreMatrices;
    case StepKind::kWide:
      return Form::kGrayCode;
    default:
      return Form::kRows;
  }
}

StepCode encode_step(const Step& step, const Assignment& assignment, const Swizzle& swizzle,
                     const Pass& pass, Index origin, NumberPlan& numbers) {
  StepCode code;
  code.kind = assignment.kind;
  code.staged = assignment.staged ? 1 : 0;
  code.width = step.width();
  code.has_matrix = step.has_matrix ? 1 : 0;
  if (step.has_matrix) {
    code.matrix = numbers.add(step.matrix, matrix_form(code.kind), assignment.places);
  }
  code.steady_tables = std::popcount(assignment.steady_tables);
  ShortList<Parity, kMaxTableSelectorsPerStep> table_selectors;
  for (const bool steady : {true, false}) {
    for (std::size_t i = 0; i < step.tables.size(); ++i) {
      if (flips(assignment.steady_tables, bit(static_cast<int>(i))) != steady) continue;
      const Choice& table = step.tables[i];
      code.tables[code.table_count++] = {
          .offset = numbers.add(table, Form::kTable, assignment.places),
          .shift = static_cast<std::uint16_t>(table_selectors.size() % kMaxTableSelectorsPerStep),
          .mask = static_cast<std::uint16_t>(low_bits(table.selectors.size()))};
      table_selectors.append(table.selectors);
    }
  }
  const Index cells = low_bits(pass.tile.size());
  code.layout =
      lay_out(pass, origin, assignment.threads, assignment.registers, [&](Index position) {
        // Whatever a tile's number does to the coordinates is undone by moving along the column.
        if ((position & ~cells) != 0) {
          position ^= combine(step.directions, flips(step.coordinates, position));
        }
        const Index matrix = step.has_matrix ? flips(step.matrix.selectors, position) : 0;
        const Index all_guards =
            (position & kNegated) != 0 ? low_bits(static_cast<int>(step.guards.size())) : 0;
        return Word{static_cast<std::uint32_t>(combine(swizzle, position & cells) |
                                               matrix << Word::kCellBits),
                    static_cast<std::uint32_t>(flips(table_selectors, position)),
                    flips(step.guards, position) ^ all_guards};
      });
  return code;
}

StepCode encode_probes(const ProbeStep& probes, const Geometry& geometry, const Swizzle& swizzle,
                       const Pass& pass, Index origin, NumberPlan& numbers) {
  const Assignment assignment = assign_probes(geometry, swizzle, probes.kind, probes.step);
  StepCode code = encode_step(probes.step, assignment, swizzle, pass, origin, numbers);
  for (std::size_t slot = 0; slot < probes.sums.size(); ++slot) {
    code.layout.lanes[slot].tables = probes.sums[slot].value_or(0);
    if (probes.sums[slot]) code.slots |= 1U << slot;
  }
  code.sum_scale = 2 * kFixedOne;
  return code;
}

// Sets which tiles run.
void count_tiles(const Pass& pass, std::size_t rows, TileCode& code) {
  code.needed_bits = pass.needed ? pass.needed->columns.size() : code.number_bits;
  code.tiles = rows << code.needed_bits;
  code.skips_tiles = code.needed_bits < code.number_bits;
  if (!code.skips_tiles) return;
  code.needed_origin = pass.needed->origin;
  std::ranges::copy(pass.needed->columns, code.needed.begin());
}

// Tells a step which matrix to stage. No thread bit changes the number of such a matrix.
void announce(const StepCode& next, StepCode& step) {
  if (next.staged == 0) return;
  step.next_staged = 1;
  step.next_matrix = next.matrix;
  for (int lane = 0; lane < kLanes; ++lane) {
    step.layout.lanes[lane].cell |= next.layout.lanes[lane].matrix() << Word::kNextShift;
    step.layout.shared[lane].cell |= next.layout.shared[lane].matrix() << Word::kNextShift;
  }
}

// Finds the blocks in which a column passes the guards. If none does, the threads find that out.
void choose_blocks(const Subspace& column, int address_bits, DirectCode& code) {
  const int all_bits = address_bits - kDirectWidth - kDirectThreadBits;
  code.block_bits = all_bits;
  if (code.guards == 0) return;
  Vectors free = unit_vectors(address_bits);
  const Index address =
      pass_guards(std::span(code.parities).subspan(code.width, code.guards), free, 0).value_or(0);
  const Subspace reduced(column.reduced_rows());
  const auto block_of = [&](Index at) {
    at = reduced.reduce(at);
    for (std::uint32_t b = code.width; b-- > 0;) at -= (at & -code.gaps[b]) / 2;
    return static_cast<std::uint32_t>(at >> code.column_bits());
  };
  Subspace blocks;
  for (const Index direction : free) blocks.add(block_of(direction));
  code.skips_blocks = blocks.dimension() < all_bits;
  code.block_bits = blocks.dimension();
  code.first_block = block_of(address);
  std::ranges::copy(blocks.reduced_rows(), code.block_steps.begin());
}

bool suits_direct_kernel(const Pass& pass) {
  return pass.steps.size() == 1 && pass.steps[0].width() <= kDirectWidth && pass.source.empty() &&
         pass.live_bits == pass.address_bits && !pass.needed;
}

}  // namespace

PassLimits limits(const Target& target) {
  const Geometry& geometry = target.geometry;
  return {.tile_bits = geometry.tile_bits,
          .run_bits = geometry.bank_bits(),  // 128 bytes.
          .rearrange = true,
          .block_width = target.tensor_cores ? geometry.tensor_width() : 2,
          .pad_blocks = target.tensor_cores,
          .selectors = 4,
          .tile_selectors = kWarpBits,
          .table_selectors = 4,
          .break_even_bits = geometry.single() ? 23 : 22};
}

EncodedPass::EncodedPass(const Target& target, const Shape& shape, const Pass& pass,
                         std::size_t row_stride, std::span<const Probe> probes)
    : rows_(row_stride == 0 ? 1 : shape.rows), numbers_(shape.precision) {
  const Index origin = shape.rank << pass.address_bits;
  if (probes.empty() && suits_direct_kernel(pass)) {
    code_ = encode_direct(pass, origin);
  } else {
    TileCode code = encode_tiles(target, pass, probes, origin);
    count_tiles(pass, shape.rows, code);
    code.probes = probes.size();
    code.copy_bits = std::max(0, kCopyBits - static_cast<int>(std::bit_width(shape.rows - 1)));
    code_ = code;
  }
  std::visit(
      [&](auto& code) {
        code.row_amplitudes = bit(shape.address_bits);
        code.row_bytes = row_stride == 0 ? 0 : numbers_.row_bytes();
      },
      code_);
}

TileCode EncodedPass::encode_tiles(Target target, const Pass& pass, std::span<const Probe> probes,
                                   Index origin) {
  const Geometry& geometry = target.geometry;
  const Swizzle swizzle = choose_swizzle(geometry, pass);
  // Halves have little range.
  if (geometry.single() && !pass.unitary && !pass.bounded) target.tensor_cores = false;
  bool scaled = false;
  TileCode code;
  steps_.reserve(pass.steps.size() + probes.size() + 1);
  for (std::size_t done = 0; done <= pass.steps.size(); ++done) {
    for (const ProbeStep& step : probe_steps(geometry, pass, probes, done)) {
      steps_.push_back(encode_probes(step, geometry, swizzle, pass, origin, numbers_));
      if (scaled) steps_.back().sum_scale /= kHalfScale * kHalfScale;
    }
    if (done == pass.steps.size()) break;
    const Step& step = pass.steps[done];
    StepCode& added = steps_.emplace_back(
        encode_step(step, assign(target, swizzle, step), swizzle, pass, origin, numbers_));
    if (geometry.single() && on_tensor_cores(added.kind)) {
      added.scales = std::exchange(scaled, true) ? 0 : 1;
    }
  }
  code.steps = steps_.size();
  code.restores_norm = scaled && pass.unitary;
  code.factor = scaled ? 1 / kHalfScale : 1;
  const Assignment store = assign_store(geometry, swizzle, pass);
  steps_.push_back({
      .layout = lay_out(pass, origin, store.threads, store.registers,
                        [&](Index position) {
                          return Word{.cell = static_cast<std::uint32_t>(
                                          combine(swizzle, source_of(pass, position)))};
                        }),
      .kind = store.kind,
  });
  for (std::size_t i = 0; i < steps_.size(); ++i)
    announce(steps_[(i + 1) % steps_.size()], steps_[i]);
  code.whole_pieces = keeps_pieces(geometry, pass);

  const int piece_bits = geometry.piece_bits();
  code.unit_bits = std::max(0, pass.address_bits - piece_bits - 32);
  if (const int last = piece_bits + static_cast<int>(code.unit_bits) - 1;
      last >= 0 && pass.tile[last] != bit(last)) {
    throw DeviceError("this card cannot apply so wide a gate to so large a state; split the gate");
  }
  const auto units = [&](Index address) {
    return static_cast<std::uint32_t>(address >> (piece_bits + code.unit_bits));
  };
  const auto unit_of = [&](Index cell) { return units(combine(pass.tile, cell)); };
  const Vectors cells = unit_vectors(geometry.tile_bits);
  const auto threads = std::span(cells).subspan(piece_bits, kThreadBits);
  const auto accesses = std::span(cells).subspan(piece_bits + kThreadBits);
  code.load = make_walk(threads, accesses, unit_of);
  code.load_bytes = make_walk(threads, accesses, [&](Index cell) {
    return static_cast<std::uint32_t>(combine(swizzle, cell));
  });
  code.store = make_walk(store.threads, std::span(store.registers).subspan(piece_bits), unit_of);
  code.outer_mask = units(pass.outer_mask());
  code.last_live = units(low_bits(pass.live_bits));
  code.all_live = pass.live_bits == pass.address_bits;
  code.fresh = pass.live_bits == 0;
  code.holds_origin = origin == 0;
  code.number_bits = pass.address_bits - geometry.tile_bits;
  return code;
}

DirectCode EncodedPass::encode_direct(const Pass& pass, Index origin) {
  const Step& step = pass.steps[0];
  const Basis positions(pass.position_addresses());
  Vectors address_positions;
  for (int b = 0; b < pass.address_bits; ++b) {
    address_positions.push_back(positions.expand(bit(b)).selection);
  }
  DirectCode code;
  auto* next = code.parities.begin();
  const auto add_parities = [&](std::span<const Parity> parities) {
    for (const Parity parity : parities) *next++ = pull_back(parity, address_positions, origin);
    return static_cast<std::uint32_t>(parities.size());
  };
  const Vectors places = unit_vectors(step.width());
  const auto add_choice = [&](const Choice& choice, Form form) {
    return DirectCode::Choice{numbers_.add(choice, form, places), add_parities(choice.selectors)};
  };
  code.width = add_parities(step.coordinates);
  code.guards = add_parities(step.guards);
  for (const Choice& table : step.tables) {
    code.tables[code.table_count++] = add_choice(table, Form::kTable);
  }
  code.has_matrix = step.has_matrix;
  if (step.has_matrix) code.matrix = add_choice(step.matrix, Form::kRows);

  Subspace column;
  for (int b = 0; b < step.width(); ++b) {
    code.directions[b] = combine(pass.tile, step.directions[b]);
    column.add(code.directions[b]);
  }
  std::ranges::transform(column.reduced_rows(), code.gaps.begin(), std::bit_floor<Index>);
  choose_blocks(column, pass.address_bits, code);
  return code;
}

std::size_t EncodedPass::structure_bytes() const {
  return std::holds_alternative<TileCode>(code_)
             ? sizeof(TileHeader) + steps_.size() * sizeof(StepCode)
             : 0;
}

std::size_t EncodedPass::blob_bytes() const {
  return structure_bytes() + rows_ * numbers_.row_bytes();
}

void EncodedPass::write_blob(const Coefficients& coefficients, std::byte* blob) const {
  if (structure_bytes() != 0) {
    new (blob) TileHeader;
    std::ranges::copy(std::as_bytes(std::span(steps_)), blob + sizeof(TileHeader));
  }
  if (coefficients.binding != nullptr) return;
  for (std::size_t row = 0; row < rows_; ++row) {
    numbers_.write(coefficients.values.data() + row * coefficients.row_stride,
                   blob + structure_bytes() + row * numbers_.row_bytes());
  }
}

}  // namespace qstride::kernels::cuda
