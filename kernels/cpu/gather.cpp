// Writes the amplitudes of an affine range, or their probabilities, in its order.
#include <cstring>

#include "kernels/cpu/instruction_set.h"
#include "kernels/cpu/readout.h"
#include "kernels/cpu/run_pairs.h"
#include "kernels/subspace.h"

namespace qstride::kernels::cpu {
namespace {

// Calls write(run, length, read) for each run of `out`, as RunPairs::visit() does.
template <class Amplitude, class Out, class Write>
void gather_runs(LiveAmplitudes<Amplitude> live, const AffineRange& range, Out* out, Team& team,
                 const Poll& poll, Write write) {
  const Vectors items = unit_vectors(static_cast<int>(range.columns.size()));
  const RunPairs pairs({0, items}, range);
  const auto write_task = [&](Index task, int /*worker*/) {
    pairs.visit(out, live, task,
                [&](Out* run, auto read) { write(run, pairs.run_length(), read); });
  };
  if (pairs.tasks() == 1) return write_task(0, 0);
  Team::run(team.workers_for(pairs.tasks(), bit(items.size())), pairs.tasks(), write_task, poll);
}

template <class Amplitude>
void gather_as(const AmplitudeRange& from, int live_bits, void* out, Team& team, const Poll& poll) {
  const LiveAmplitudes<Amplitude> live{static_cast<const Amplitude*>(from.amplitudes),
                                       bit(live_bits)};
  const auto copy = [](Amplitude* run, Index length, auto read) {
    if (const auto* found = read(run); found != run) std::memcpy(run, found, length * sizeof *run);
  };
  gather_runs(live, from.range, static_cast<Amplitude*>(out), team, poll, copy);
}

}  // namespace

void gather(const AmplitudeRange& from, int live_bits, void* out, Team& team, const Poll& poll) {
  from.precision == Precision::kSingle
      ? gather_as<std::complex<float>>(from, live_bits, out, team, poll)
      : gather_as<Complex>(from, live_bits, out, team, poll);
}

template <class Real>
void gather_probabilities(const std::complex<Real>* state, const AffineRange& range, double* out,
                          Team& team) {
  const auto square = instruction_sets().front().kernel<Real>().runs.write_probabilities;
  const LiveAmplitudes<std::complex<Real>> live{state};
  gather_runs(live, range, out, team, {}, [square](double* run, Index length, auto read) {
    RunRoom<std::complex<Real>> room;
    square(read(room.data()), length, run);
  });
}

template void gather_probabilities(const std::complex<float>*, const AffineRange&, double*, Team&);
template void gather_probabilities(const std::complex<double>*, const AffineRange&, double*, Team&);

}  // namespace qstride::kernels::cpu
