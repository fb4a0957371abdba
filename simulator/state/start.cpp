#include "simulator/state/start.h"

#include <cmath>
#include <optional>

#include "kernels/cpu/pages.h"
#include "kernels/cuda/gpu.h"
#include "simulator/distributed/sharded_backend.h"
#include "simulator/state/array.h"
#include "simulator/state/pieces.h"
#include "simulator/wires.h"

namespace qstride {
namespace {

// A state that is normalised to rounding keeps every bit.
std::optional<double> normalising_factor(const InitialState& initial, Precision precision) {
  const double rounding = precision == Precision::kSingle ? 1e-6 : 1e-13;
  if (std::abs(initial.weight() - 1) < rounding) return std::nullopt;
  return 1 / (initial.is_density_matrix() ? initial.weight() : std::sqrt(initial.weight()));
}

// The numbers are converted where they are, and cross to another device only in the state's type.
void copy_initial(const InitialState& initial, const tensor::ConstView& rows, const Engine& engine,
                  void* out, const Progress& progress) {
  const Workplace source{initial.on_gpu(), engine.threads()};
  const bool crosses = source.on_gpu != Workplace::of(engine).on_gpu;
  const tensor::Type type = amplitude_type(engine.precision());
  const tensor::Layout& layout = initial.array().layout;
  const std::int64_t width = initial.is_density_matrix() ? layout.extents[1] : 1;
  tensor::CallOptions call = source.call();
  call.scales.alpha = normalising_factor(initial, engine.precision());
  const bool is_ready = precision_of_packed(layout) == engine.precision() && !call.scales.alpha;
  const auto convert = [&](const tensor::ConstView& piece, const tensor::View& to) {
    tensor::permute("...->...", piece, to, tensor::Unary::kIdentity, call);
  };
  std::optional<WorkArray> converted;
  const auto copy = [&](const tensor::ConstView& piece, std::int64_t first) {
    const std::size_t row_bytes = width * element_bytes(type);
    void* const to = static_cast<std::byte*>(out) + first * row_bytes;
    if (is_ready && !crosses && !source.on_gpu) {
      return kernels::cpu::copy_bytes(to, piece.data, piece.layout.extents[0] * row_bytes,
                                      source.threads);
    }
    if (!crosses) return convert(piece, {to, {type, piece.layout.extents, {}, source.device()}});
    if (!is_ready) {
      if (!converted) converted.emplace(source, type, piece.layout.extents);
      convert(piece, converted->view());
    }
    kernels::cuda::copy(to, is_ready ? piece.data : converted->view().data,
                        piece.layout.extents[0] * row_bytes);
  };
  // Each thread should meet huge pages of its own.
  constexpr int kCopiedBits = 23;
  for_row_pieces(rows, kCopiedBits, progress, copy);
}

}  // namespace

schedule::QubitMap initial_map(const InitialState& initial, int address_bits, bool as_matrix) {
  schedule::QubitMap map(address_bits);
  map.live_bits = address_bits;
  for (int qubit = 0; as_matrix && qubit < initial.num_qubits(); ++qubit) {
    map.directions[Wires::bra(qubit)] = kernels::bit(qubit);
    map.directions[Wires::ket(qubit)] = kernels::bit(initial.num_qubits() + qubit);
  }
  map.parities = map.directions;
  return map;
}

void start_from(const InitialState& initial, Statevector& state, bool as_matrix,
                const Progress& progress) {
  const int bits = (as_matrix ? 2 : 1) * initial.num_qubits();
  state.map = initial_map(initial, state.map.size(), as_matrix);
  // A shard is a run of the rows.
  const std::int64_t size = initial.array().layout.extents[0];
  std::int64_t first = 0;
  std::int64_t count = size;
  distributed::ShardedBackend* const sharded = state.sharded();
  if (sharded != nullptr) {
    const int split_bits = state.engine.limits().split_bits(bits);
    sharded->adopt(distributed::Layout::natural(bits, split_bits));
    count >>= split_bits;
    first = count * static_cast<std::int64_t>(sharded->shard_number());
  }
  void* const out = sharded != nullptr ? sharded->shard() : state.row(0);
  if (as_matrix == initial.is_density_matrix()) {
    copy_initial(initial, rows_of(initial.array(), first, count), state.engine, out, progress);
  } else {
    const Workplace place = Workplace::of(state.engine);
    const tensor::Type type = amplitude_type(state.engine.precision());
    const WorkArray vector(place, type, {size});
    copy_initial(initial, initial.array(), state.engine, vector.view().data, progress);
    const tensor::ConstView kets{vector.view().data, {type, {size}, {1}, place.device()}};
    tensor::contract("i,j->ij", {rows_of(kets, first, count), vector.view()},
                     {out, {type, {count, size}, {}, place.device()}}, {.conjugate = {false, true}},
                     place.call());
  }
  if (bits < state.map.size()) state.backend->clear(bits, state.map.size());
  state.backend->wait({});
}

}  // namespace qstride
