#include "simulator/state/reduced.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "kernels/cpu/gram.h"
#include "kernels/cuda/measures.h"
#include "simulator/distributed/sharded_backend.h"
#include "simulator/readout.h"
#include "simulator/state/support.h"

namespace qstride {
namespace {

using kernels::bit;
using kernels::Index;
using kernels::Vectors;

// A product of matrices runs at its full rate only if it sums over so many bits.
constexpr int kFewestSummedBits = 8;

// Calls `add` with each piece, whose modes are the `outer` ones and then a part of what is summed.
template <class Add>
void for_summed_pieces(const Statevector& state, Index origin, std::span<const Index> summed,
                       std::initializer_list<Vectors> outer, int fewest_bits,
                       const Progress& progress, Add add, bool of_shard = false) {
  const Workplace place = Workplace::of(state.engine);
  tensor::Extents extents;
  int room = place.piece_bits();
  for (const Vectors& mode : outer) {
    extents.push_back(std::int64_t{1} << mode.size());
    room -= mode.size();
  }
  const int bits = std::min(std::max(room, fewest_bits), static_cast<int>(summed.size()));
  extents.push_back(std::int64_t{1} << bits);
  Vectors columns;
  columns.append(summed.first(bits));
  for (auto mode = std::rbegin(outer); mode != std::rend(outer); ++mode) columns.append(*mode);
  const PieceReader reader(state, place, columns, extents, of_shard);
  const Index pieces = bit(static_cast<int>(summed.size()) - bits);
  for (Index piece = 0; piece < pieces; ++piece) {
    if (progress) progress(static_cast<double>(piece) / static_cast<double>(pieces));
    add(reader.read(origin ^ kernels::combine(summed.subspan(bits), piece)));
  }
}

tensor::Extents checked_extents(int block_bits, int row_bits) {
  // The sums, and their copy.
  require_host_memory("the reduced density matrix",
                      std::ldexp(2.0 * sizeof(Complex), block_bits + 2 * row_bits));
  const std::int64_t size = std::int64_t{1} << row_bits;
  return {std::int64_t{1} << block_bits, size, size};
}

// A matrix of amplitudes for each block, in addresses or in the places of a shard.
struct Matrices {
  Index origin;
  Vectors blocks;
  Vectors rows;
  Vectors summed;
};

// What this rank adds to the sums, if anything.
std::optional<Matrices> share_of_rank(Matrices matrices, distributed::ShardedBackend& sharded,
                                      int live_bits) {
  if (sharded.holds_copy()) return std::nullopt;
  const distributed::Layout& layout = sharded.layout(live_bits);
  const auto part = own_items({matrices.origin, matrices.summed}, layout, sharded.shard_number());
  if (!part) return std::nullopt;
  for (Vectors* mode : {&matrices.blocks, &matrices.rows}) {
    for (Index& step : *mode) step = layout.locate(step);
  }
  matrices.origin = part->origin;
  matrices.summed = kernels::Subspace(part->places).reduced_rows();
  return matrices;
}

// The Gram kernels take one matrix a call, so many small ones are left to the tensor engine.
bool suits_gram(const Matrices& matrices, const Engine& engine) {
  constexpr int kFewBlockBits = 3;
  const bool on_gpu = engine.device() == Device::kGpu;
  const int bits_worth_a_call = on_gpu ? 20 : 16;
  const int bits = matrices.rows.size() + matrices.summed.size();
  if (matrices.blocks.size() > kFewBlockBits && bits < bits_worth_a_call) return false;
  if (!on_gpu) return bits >= kernels::cpu::kFewestGramBits;
  return bits >= kernels::cuda::kFewestGramBits &&
         matrices.summed.size() >= kernels::cuda::kFewestGramSummedBits &&
         engine.allows_tensor_cores() &&
         kernels::cuda::best_target(Precision::kDouble).tensor_cores;
}

// Writes each matrix times its adjoint.
void multiply_in_place(const Matrices& matrices, const Engine& engine, kernels::Backend& backend,
                       std::span<Complex> out, bool unit_trace, const Progress& progress) {
  Vectors columns = matrices.rows;
  columns.append(matrices.summed);
  const int row_bits = matrices.rows.size();
  const Index count = bit(matrices.blocks.size());
  for (Index block = 0; block < count; ++block) {
    const Index origin = matrices.origin ^ kernels::combine(matrices.blocks, block);
    const kernels::GramJob job{{backend.data(), engine.precision(), {origin, columns}},
                               row_bits,
                               out.data() + (block << 2 * row_bits),
                               unit_trace};
    if (engine.device() == Device::kGpu) {
      kernels::cuda::gram(job);
      continue;
    }
    kernels::cpu::gram(job, engine.threads(), [&](double share) {
      if (progress) progress((static_cast<double>(block) + share) / static_cast<double>(count));
    });
  }
  backend.wait(progress);
}

// Makes each block exactly Hermitian, from its lower triangle.
void mirror_blocks(std::span<Complex> blocks, std::size_t size) {
  for (std::size_t first = 0; first < blocks.size(); first += size * size) {
    Complex* const block = &blocks[first];
    // Columns are written a few at a time, so that each cache line is visited once.
    constexpr std::size_t kBand = 8;
    for (std::size_t top = 0; top < size; top += kBand) {
      const std::size_t bottom = std::min(top + kBand, size);
      for (std::size_t j = 0; j < bottom; ++j) {
        for (std::size_t i = std::max(top, j + 1); i < bottom; ++i) {
          block[j * size + i] = std::conj(block[i * size + j]);
        }
      }
    }
  }
}

// Divides blocks by the sum of their traces. The diagonal is rounded once, so a certain outcome
// gets exactly 1.
void normalise_blocks(std::span<Complex> blocks, std::size_t size) {
  double trace = 0;
  for (std::size_t row = 0; row < blocks.size() / size; ++row) {
    trace += blocks[row * size + row % size].real();
  }
  const double scale = 1 / trace;
  for (std::size_t row = 0; row < blocks.size() / size; ++row) {
    const std::span entries = blocks.subspan(row * size, size);
    const double diagonal = entries[row % size].real() / trace;
    for (Complex& entry : entries) entry *= scale;
    entries[row % size] = diagonal;
  }
}

}  // namespace

// The live addresses are spanned by directions that change only these qubits, those that change
// only the others, and a rest that changes both. The others tell the points of the rest apart, so
// each of those is a block: the product of a matrix of amplitudes with its adjoint.
Reduced reduce_vector(const Statevector& state, const Wires& wires, std::span<const int> qubits,
                      bool either_side, const Progress& progress) {
  const Support support(state.map, wires);
  Vectors values;
  Vectors own = support.directions;
  Vectors others = support.directions;
  Index own_wires = 0;
  for (const int qubit : qubits) {
    values.push_back(wires.parity(state.map, qubit));
    kernels::keep_constant(others, wires.parity(state.map, qubit));
    if (!wires.is_idle(qubit)) own_wires |= bit(wires[qubit]);
  }
  for (int wire = 0; wire < wires.count(); ++wire) {
    if ((own_wires & bit(wire)) == 0) kernels::keep_constant(own, state.map.parities[wire]);
  }
  if (either_side && others.size() < own.size()) std::swap(own, others);
  kernels::Subspace spanned(own);
  for (const Index step : others) spanned.add(step);
  Vectors rest;
  for (const Index step : support.directions) {
    if (spanned.add(step)) rest.push_back(step);
  }

  Matrices matrices{support.origin, rest, own, others};
  const auto flipped = [&](const Vectors& steps) {
    Vectors flips;
    for (const Index step : steps) flips.push_back(kernels::flips(values, step));
    return flips;
  };
  // A block that is the whole matrix is made in its final order.
  if (!either_side && own.size() == values.size()) {
    const kernels::Basis by_value(flipped(own));
    const auto step_to = [&](Index row) {
      return kernels::combine(own, by_value.expand(row).selection);
    };
    for (int k = 0; k < own.size(); ++k) matrices.rows[k] = step_to(bit(k));
    matrices.origin ^= step_to(kernels::value_at(values, support.origin));
  }
  const Workplace place = Workplace::of(state.engine);
  Reduced reduced{{place, tensor::Type::kComplex128, checked_extents(rest.size(), own.size())},
                  kernels::value_at(values, matrices.origin),
                  flipped(matrices.rows),
                  flipped(rest)};

  // Each rank sums over its own shard, if that can hold whole columns of the matrices.
  Vectors outer = rest;
  outer.append(own);
  distributed::ShardedBackend* const sharded = state.sharded();
  const bool by_shard = sharded != nullptr && sharded->try_bring(state.map.live_bits, outer);
  const std::optional<Matrices> share =
      by_shard ? share_of_rank(matrices, *sharded, state.map.live_bits) : matrices;
  if (share && (by_shard || sharded == nullptr) && suits_gram(*share, state.engine)) {
    reduced.is_finished = !by_shard && rest.empty();
    multiply_in_place(*share, state.engine, by_shard ? sharded->local() : *state.backend,
                      reduced.blocks.in_place(), reduced.is_finished, progress);
  } else {
    reduced.blocks.clear();
    const tensor::View& sums = reduced.blocks.view();
    const auto add = [&](const tensor::ConstView& piece) {
      tensor::contract("cib,cjb->cij", {piece, piece}, sums, {.conjugate = {false, true}},
                       place.adding_to(sums));
    };
    if (share) {
      for_summed_pieces(state, share->origin, share->summed, {share->blocks, share->rows},
                        kFewestSummedBits, progress, add, by_shard);
    }
  }
  if (by_shard) {
    std::vector<Complex> sums = reduced.blocks.numbers();
    state.engine.world()->sum(sums);
    reduced.blocks.assign(sums);
  }
  return reduced;
}

// It reads only the entries that are diagonal in the other qubits.
Reduced reduce_matrix(const Statevector& state, const Wires& wires, std::span<const int> qubits,
                      const Progress& progress) {
  const Vectors& directions = state.map.directions;
  Vectors within;
  Vectors rows;
  Vectors columns;
  Index own_wires = 0;
  for (int k = 0; k < std::ssize(qubits); ++k) {
    if (wires.is_idle(qubits[k])) continue;
    const int wire = wires[qubits[k]];
    own_wires |= bit(wire);
    within.push_back(bit(k));
    rows.push_back(directions[Wires::ket(wire)]);
    columns.push_back(directions[Wires::bra(wire)]);
  }
  Vectors traced;
  for (int wire = 0; wire < wires.count(); ++wire) {
    if ((own_wires & bit(wire)) != 0) continue;
    traced.push_back(directions[Wires::ket(wire)] ^ directions[Wires::bra(wire)]);
  }
  const Workplace place = Workplace::of(state.engine);
  const WorkArray sums = WorkArray::zeros(place, checked_extents(0, rows.size()));
  for_summed_pieces(state, state.map.address_of(0), traced, {{}, rows, columns}, 0, progress,
                    [&](const tensor::ConstView& piece) {
                      tensor::reduce("cijb->cij", piece, sums.view(), {},
                                     place.adding_to(sums.view()));
                    });
  return {sums, 0, within};
}

void Reduced::write(int qubits, std::span<Complex> matrix) const {
  const bool in_order = origin == 0 && std::ranges::equal(within, kernels::unit_vectors(qubits));
  std::vector<Complex> apart(in_order ? 0 : blocks.in_place().size());
  const std::span<Complex> entries = in_order ? matrix : apart;
  blocks.copy_to(entries);
  if (!is_finished) {
    mirror_blocks(entries, bit(within.size()));
    normalise_blocks(entries, bit(within.size()));
  }
  if (in_order) return;
  std::vector<Index> steps(bit(within.size()));
  for (Index i = 0; i < steps.size(); ++i) steps[i] = kernels::combine(within, i);
  std::ranges::fill(matrix, 0.0);
  auto entry = entries.begin();
  for (Index block = 0; block < bit(between.size()); ++block) {
    const Index first = origin ^ kernels::combine(between, block);
    for (const Index row : steps) {
      for (const Index column : steps)
        matrix[(first ^ row) << qubits | (first ^ column)] = *entry++;
    }
  }
}

}  // namespace qstride
