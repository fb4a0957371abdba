#include "simulator/state/overlap.h"

#include <algorithm>
#include <span>

#include "kernels/cpu/dot.h"
#include "kernels/cuda/measures.h"
#include "kernels/run_order.h"
#include "simulator/state/support.h"

namespace qstride {

std::complex<double> inner_product(const Statevector& bra, const Wires& bra_wires,
                                   const Statevector& ket, const Wires& ket_wires,
                                   const Progress& progress) {
  using kernels::bit;
  using kernels::Index;
  using kernels::Vectors;

  // Each bit of an amplitude's address in the ket is a parity of its address in the bra.
  Support shared(bra.map, bra_wires);
  Vectors ket_bits;
  for (int b = 0; b < ket.map.size(); ++b) {
    ket_bits.push_back((ket.map.address_of(0) & bit(b)) != 0 ? kernels::kNegated : 0);
  }
  for (int qubit = 0; qubit < bra_wires.num_qubits(); ++qubit) {
    const kernels::Parity value = bra_wires.parity(bra.map, qubit);
    if (ket_wires.is_idle(qubit)) {
      shared.require_zero(value);
      continue;
    }
    for (int b = 0; b < ket.map.size(); ++b) {
      if ((ket.map.directions[ket_wires[qubit]] & bit(b)) != 0) ket_bits[b] ^= value;
    }
  }
  for (int b = ket.map.live_bits; b < ket.map.size(); ++b) shared.require_zero(ket_bits[b]);
  if (shared.empty) return 0;

  Vectors bra_columns = shared.directions;
  Vectors ket_columns;
  for (const Index step : bra_columns) ket_columns.push_back(kernels::flips(ket_bits, step));

  Workplace place = Workplace::of(bra.engine);
  place.on_gpu &= ket.engine.device() == Device::kGpu;
  const auto dot = [&](const void* bras, const kernels::AffineRange& of_bra, const void* kets,
                       const kernels::AffineRange& of_ket, const Progress& poll) {
    const kernels::AmplitudeRange left{bras, bra.engine.precision(), of_bra};
    const kernels::AmplitudeRange right{kets, ket.engine.precision(), of_ket};
    return place.on_gpu ? kernels::cuda::dot(left, right)
                        : kernels::cpu::dot(left, right, place.threads, poll);
  };
  if (bra.engine.device() == ket.engine.device() && bra.sharded() == nullptr &&
      ket.sharded() == nullptr) {
    return dot(bra.row(0), {shared.origin, bra_columns}, ket.row(0),
               {kernels::value_at(ket_bits, shared.origin), ket_columns}, progress);
  }

  // Shards, and states on two devices, first bring each piece to one place.
  kernels::order_by_runs(bra_columns, ket_columns);
  const int bits = std::min(bra_columns.size(), place.piece_bits());
  Vectors between;
  between.append(std::span<const Index>(bra_columns).subspan(bits));
  bra_columns.truncate(bits);
  ket_columns.truncate(bits);
  const PieceReader bras(bra, place, bra_columns, {std::int64_t{1} << bits});
  const PieceReader kets(ket, place, ket_columns, {std::int64_t{1} << bits});
  const Vectors in_order = kernels::unit_vectors(bits);
  const Index pieces = bit(between.size());
  std::complex<double> sum = 0;
  for (Index piece = 0; piece < pieces; ++piece) {
    if (progress) progress(static_cast<double>(piece) / static_cast<double>(pieces));
    const Index origin = shared.origin ^ kernels::combine(between, piece);
    const void* const of_bra = bras.read(origin).data;  // All ranks read in the same order.
    const void* const of_ket = kets.read(kernels::value_at(ket_bits, origin)).data;
    sum += dot(of_bra, {0, in_order}, of_ket, {0, in_order}, {});
  }
  return sum;
}

}  // namespace qstride
