#include "kernels/probe.h"

#include <vector>

namespace qstride::kernels {

void run_probed(Backend& backend, const Pass& pass, const Coefficients& coefficients,
                std::span<const Probe> probes, std::span<double> sums, const Poll& poll) {
  if (auto* prober = dynamic_cast<Prober*>(&backend)) {
    return prober->run_probed(pass, coefficients, probes, sums, poll);
  }
  Pass piece = pass;
  std::size_t done = 0;
  const auto run_up_to = [&](std::size_t end) {
    if (end == done) return;
    const std::span steps = std::span(pass.steps).subspan(done, end - done);
    piece.steps.assign(steps.begin(), steps.end());
    backend.run(piece, coefficients, poll);
    done = end;
  };
  std::vector<Correlation> together;
  for (std::size_t first = 0; first < probes.size(); first += together.size()) {
    run_up_to(probes[first].steps_before);
    together.clear();
    for (const Probe& probe : probes.subspan(first)) {
      if (probe.steps_before != done) break;
      together.push_back(probe.correlation);
    }
    backend.wait(poll);
    backend.correlate(pass.address_bits, together, sums.subspan(first, together.size()));
  }
  run_up_to(pass.steps.size());
}

}  // namespace qstride::kernels
