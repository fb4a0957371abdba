// Writes the amplitudes of an affine range, or their probabilities, in its order.
#include <cstring>

#include "kernels/cpu/instruction_set.h"
#include "kernels/cpu/readout.h"
#include "kernels/cpu/run_pairs.h"
#include "kernels/run_order.h"

namespace qstride::kernels::cpu {
namespace {

// Calls write(run, length, read) for each run of `out`, as RunPairs::visit() does.
template <class Amplitude, class Out, class Write>
void gather_runs(LiveAmplitudes<Amplitude> live, const AffineRange& range, Out* out, Team& team,
                 Write write) {
  Vectors items = unit_vectors(static_cast<int>(range.columns.size()));
  Vectors columns;
  columns.append(range.columns);
  if (items.size() > kPairedTileBits) order_by_runs(items, columns);
  const RunPairs pairs({0, items}, {range.origin, columns});
  const auto write_tiles = [&](Index first, Index last) {
    pairs.visit(out, live, first, last,
                [&](Out* run, auto read) { write(run, pairs.run_length(), read); });
  };
  if (pairs.tiles() == 1) return write_tiles(0, 1);
  team.split(pairs.tiles(), pairs.tile_size(), write_tiles);
}

}  // namespace

template <class Real>
void gather(std::span<const std::complex<Real>> live, const AffineRange& range,
            std::complex<Real>* out, Team& team) {
  const LiveAmplitudes<std::complex<Real>> state{live.data(), live.size()};
  gather_runs(state, range, out, team, [](std::complex<Real>* run, Index length, auto read) {
    if (const auto* from = read(run); from != run) std::memcpy(run, from, length * sizeof *run);
  });
}

template <class Real>
void gather_probabilities(const std::complex<Real>* state, const AffineRange& range, double* out,
                          Team& team) {
  const auto square = instruction_sets().front().kernel<Real>().runs.write_probabilities;
  const LiveAmplitudes<std::complex<Real>> live{state};
  gather_runs(live, range, out, team, [square](double* run, Index length, auto read) {
    RunRoom<std::complex<Real>> room;
    square(read(room.data()), length, run);
  });
}

template void gather(std::span<const std::complex<float>>, const AffineRange&, std::complex<float>*,
                     Team&);
template void gather(std::span<const std::complex<double>>, const AffineRange&,
                     std::complex<double>*, Team&);
template void gather_probabilities(const std::complex<float>*, const AffineRange&, double*, Team&);
template void gather_probabilities(const std::complex<double>*, const AffineRange&, double*, Team&);

}  // namespace qstride::kernels::cpu
