// qstride-calls TASK FILE DEVICE PRECISION THREADS REPEATS NUMBER...
//
// Times calls of the C++ API on a circuit for bench.everything. It prints the wall and CPU ms of
// the median run, and then the answer as Python writes complex numbers.
//
//   state I...     simulates, and gives those amplitudes
//   apply N I...   the same, with the last N gates one at a time; only they are timed
//   build          appends each gate to a new circuit, and gives its length
//   counts SHOTS   samples the state and counts, and gives the share in which the top bit is 1
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <exception>
#include <span>
#include <string>
#include <vector>

#include "circuits/load.h"
#include "simulator/simulator.h"
#include "simulator/stopwatch.h"

namespace qstride {
namespace {

using Answer = std::vector<Complex>;

struct Run {
  double wall_ms;
  double cpu_ms;
  Answer answer;
};

template <class Work>
Run time_of(const Work& work) {
  const std::clock_t start = std::clock();
  const Stopwatch watch;
  Answer answer = work();
  return {watch.milliseconds(), 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC,
          std::move(answer)};
}

Run run_task(const std::string& task, const Simulator& simulator, const Circuit& circuit,
             std::span<const std::uint64_t> numbers) {
  if (task == "state") return time_of([&] { return simulator.state(circuit).amplitudes(numbers); });
  if (task == "counts") {
    const State state = simulator.state(circuit);
    return time_of([&] {
      double ones = 0;
      for (const auto& [bits, count] : state.sample(numbers[0], 1).samples.counts()) {
        if (bits[0] == '1') ones += static_cast<double>(count);
      }
      return Answer{ones / static_cast<double>(numbers[0])};
    });
  }
  std::vector<GateSpec> specs;
  for (const Op& op : circuit.ops()) specs.push_back(std::get<GateOp>(op).spec());
  const auto circuit_of = [&](std::span<const GateSpec> gates) {
    Circuit built(circuit.num_qubits());
    for (const GateSpec& gate : gates) built.append(gate);
    return built;
  };
  if (task == "build") {
    return time_of([&] { return Answer{static_cast<double>(circuit_of(specs).num_gates())}; });
  }
  if (task != "apply") throw InputError("the task is state, apply, build or counts, not " + task);
  State state = simulator.state(circuit_of(std::span(specs).first(specs.size() - numbers[0])));
  std::vector<Circuit> lone;
  for (const GateSpec& gate : std::span(specs).last(numbers[0])) {
    lone.push_back(circuit_of({&gate, 1}));
  }
  Run run = time_of([&] {
    for (const Circuit& gate : lone) state.apply(gate);
    state.timing_ms();  // It waits for a card.
    return Answer();
  });
  run.answer = state.amplitudes(numbers.subspan(1));
  return run;
}

void report(const std::vector<std::string>& words) {
  const Circuit circuit = load(words.at(2));
  const Simulator simulator({.device = parse_device(words.at(3)),
                             .precision = parse_precision(words.at(4)),
                             .threads = std::stoi(words.at(5))});
  simulator.state(Circuit(1).append("h", {0}));  // Starts the device.
  std::vector<Run> runs(std::max(std::stoi(words.at(6)), 1));
  std::vector<std::uint64_t> numbers;
  for (const std::string& word : std::span(words).subspan(7)) numbers.push_back(std::stoull(word));
  for (Run& run : runs) run = run_task(words[1], simulator, circuit, numbers);
  std::ranges::sort(runs, {}, &Run::wall_ms);
  const Run& median = runs[runs.size() / 2];
  std::printf("%g %g", median.wall_ms, median.cpu_ms);
  for (const Complex z : median.answer) std::printf(" %.17g%+.17gj", z.real(), z.imag());
  std::puts("");
}

}  // namespace
}  // namespace qstride

int main(int argc, char** argv) {
  try {
    qstride::report({argv, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "qstride-calls: %s\n", error.what());
    return 1;
  }
}
