// Makes a call of the public API one job of all ranks.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "simulator/options.h"

namespace qstride {

class Circuit;
class ParameterRows;
struct GradientOptions;

// Hashes of what a call was given. Ranks that were given different things would give wrong results.
class Likeness {
 public:
  enum Part { kCall, kOptions, kCircuit, kValues, kSeed, kArguments, kParts };

  Likeness(std::string_view call, const Options& options);

  void add(const Circuit& circuit);
  void add(const ParameterRows& rows);  // With their circuit.
  void add(const RunOptions& run);
  void add(const GradientOptions& wanted);
  void add(const InitialState* initial);
  void add(std::span<const Observable> observables);
  void add(const std::optional<std::uint64_t>& seed);
  void add(std::uint64_t number) { mix_number(kArguments, number); }
  void add(Method method) { mix_number(kArguments, method); }
  void add(std::span<const int> qubits) { mix(kArguments, std::as_bytes(qubits)); }
  void add(std::span<const std::uint64_t> indices) { mix(kArguments, std::as_bytes(indices)); }

  const std::array<std::uint64_t, kParts>& parts() const { return parts_; }

 private:
  void mix(Part part, std::span<const std::byte> bytes);
  void mix_text(Part part, std::string_view text) { mix(part, std::as_bytes(std::span(text))); }
  template <class Number>
  void mix_number(Part part, Number number) {
    mix(part, std::as_bytes(std::span(&number, 1)));
  }

  std::array<std::uint64_t, kParts> parts_{};
};

// Whether there are other ranks, and this thread is not yet inside a job with them.
bool starts_job(const Options& options);

// Checks that all ranks were given the same, and runs `job` inside World::together(). Threads take
// turns.
void run_job(const Options& options, const std::function<Likeness()>& describe,
             const std::function<void()>& job);

// Returns job(), which is the body of a public call. All ranks must have the same `arguments`.
template <class Job, class... Arguments>
auto as_job(const Options& options, std::string_view call,
            const std::tuple<Arguments...>& arguments, const Job& job) {
  if (!starts_job(options)) return job();
  const auto describe = [&] {
    Likeness likeness(call, options);
    std::apply([&](const auto&... each) { (likeness.add(each), ...); }, arguments);
    return likeness;
  };
  if constexpr (std::is_void_v<decltype(job())>) {
    run_job(options, describe, job);
  } else {
    std::optional<decltype(job())> result;
    run_job(options, describe, [&] { result.emplace(job()); });
    return std::move(*result);
  }
}

// Within a job, one that was drawn for all ranks.
std::optional<std::uint64_t> seed_of_job();

// False within a job on all ranks but rank 0.
bool writes_files();

}  // namespace qstride
