// qstride run
#include <cmath>
#include <complex>
#include <nlohmann/json.hpp>
#include <string>

#include "cli/commands.h"
#include "cli/histogram.h"
#include "cli/output.h"
#include "cli/watch.h"
#include "simulator/simulator.h"

namespace qstride::cli {
namespace {

std::string as_json(const Result& result, const RunOptions& run, double load_ms) {
  nlohmann::ordered_json object = {
      {"num_qubits", result.num_qubits},
      {"device", to_string(result.device)},
      {"precision", to_string(result.precision)},
      {"method", "statevector"},
      {"seed", result.seed},
      {"shots", result.samples.shots()},
      {"passes", result.passes},
      {"timing_ms",
       {{"load", load_ms},
        {"allocate", result.timing_ms.allocate},
        {"simulate", result.timing_ms.simulate},
        {"readout", result.timing_ms.readout}}},
  };
  for (std::size_t i = 0; i < run.amplitudes.size(); ++i) {
    const std::complex<double> value = result.amplitudes[i];
    object["amplitudes"][std::to_string(run.amplitudes[i])] = {value.real(), value.imag()};
  }

  // There may be millions of counts, so they are written as text and never held as a JSON tree.
  std::string text = object.dump();
  text.back() = ',';
  text += R"("counts":{)";
  for (const auto& [bits, count] : result.samples.counts()) {
    text.append("\"").append(bits).append("\":").append(std::to_string(count)).append(",");
  }
  if (text.back() == ',') text.pop_back();
  text += "}}\n";
  return text;
}

std::string as_text(std::complex<double> value) {
  // Enough decimals for six digits of the tiny amplitudes of a wide state.
  const double size = std::abs(value);
  const int decimals = size > 1e-12 ? 5 - static_cast<int>(std::floor(std::log10(size))) : 6;
  return fixed(value.real() + 0.0, decimals) + (value.imag() < 0 ? " - " : " + ") +
         fixed(std::abs(value.imag()), decimals) + 'i';
}

std::string as_text(const Result& result, const RunOptions& run, double load_ms) {
  std::string text = describe_job(result.num_qubits, result.device, result.precision) + ": " +
                     counted(result.passes, "pass", "passes") + ", " +
                     counted(result.samples.shots(), "shot", "shots") + ", seed " +
                     std::to_string(result.seed) + "\n\n";
  if (result.samples.shots() > 0) text += histogram(result.samples) + '\n';
  for (std::size_t i = 0; i < run.amplitudes.size(); ++i) {
    text += "amplitude " + std::to_string(run.amplitudes[i]) + ": ";
    text += as_text(result.amplitudes[i]) + '\n';
  }
  if (!run.amplitudes.empty()) text += '\n';
  if (!run.save_state.empty()) text += "state saved to " + run.save_state.string() + '\n';
  return text + "load " + milliseconds(load_ms) + ", allocate " +
         milliseconds(result.timing_ms.allocate) + ", simulate " +
         milliseconds(result.timing_ms.simulate) + ", readout " +
         milliseconds(result.timing_ms.readout) + '\n';
}

}  // namespace

void run_command(const Circuit& circuit, double load_ms, const Options& options, RunOptions run,
                 bool json) {
  Result result;
  {
    Watch watch;
    run.progress = watch.progress();
    result = Simulator(options).run(circuit, run);
  }
  Watch::check();
  emit(json ? as_json(result, run, load_ms) : as_text(result, run, load_ms));
}

}  // namespace qstride::cli
