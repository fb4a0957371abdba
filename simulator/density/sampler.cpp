#include "simulator/density/sampler.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "kernels/random.h"
#include "simulator/circuit_gates.h"
#include "simulator/density/mixed_readout.h"
#include "simulator/stopwatch.h"

namespace qstride::density {
namespace {

class Sampler {
 public:
  Sampler(Runner& runner, const Job& job, Pool& pool, std::uint64_t shots, std::uint64_t seed)
      : runner_(runner),
        job_(job),
        pool_(pool),
        shots_(shots),
        seed_(seed),
        measured_(sampled_qubits(job.outline, job.circuit.num_qubits())),
        words_((measured_.size() + kWordBits - 1) / kWordBits) {}

  Samples run(const Finish& finish, double& readout_ms) {
    require_host_memory("the shots",
                        static_cast<double>(shots_ * (2 * words_ + 2) * sizeof(std::uint64_t)));
    records_ = std::make_unique_for_overwrite<std::uint64_t[]>(shots_ * words_);
    std::vector<std::uint32_t>& all = waiting_.emplace_back().shots;
    all.resize(shots_);
    std::iota(all.begin(), all.end(), 0);
    const auto share = [&](std::size_t shots) {
      return static_cast<double>(shots) / static_cast<double>(shots_);
    };
    for (std::size_t finished = 0; !waiting_.empty();) {
      Group group = std::move(waiting_.back());
      waiting_.pop_back();
      if (!group.branch) group.branch = {pool_.take(job_.initial), Classical(job_.circuit)};
      Branch& branch = *group.branch;
      for (;; split(group, branch)) {
        runner_.cover(share(finished), share(finished + group.shots.size()));
        if (!runner_.advance(branch)) break;
      }
      const Stopwatch watch;
      record(group, branch);
      readout_ms += watch.milliseconds();
      finish(branch.matrix);
      pool_.give_back(std::move(branch.matrix));
      finished += group.shots.size();
    }
    std::vector<int> sources(measured_.size());
    std::iota(sources.begin(), sources.end(), 0);
    return {records_, shots_, words_, std::move(sources)};
  }

 private:
  // Shots with the same outcomes so far. Without a branch they start again, and draw the same.
  struct Group {
    std::vector<std::uint32_t> shots;
    std::optional<Branch> branch{};
    std::uint64_t draws = 0;
  };

  std::uint64_t stream(const Group& group) const { return seed_ + kernels::scramble(group.draws); }

  // The fewest shots go on, so that at most log2(shots) splits have others waiting.
  void split(Group& group, Branch& branch) {
    const std::vector<double> weights = runner_.weigh(branch);
    std::vector<double> sums(weights.size());
    std::partial_sum(weights.begin(), weights.end(), sums.begin());
    const auto last = std::ranges::lower_bound(sums, sums.back());
    std::vector<std::vector<std::uint32_t>> parts(weights.size());
    for (const std::uint32_t shot : group.shots) {
      const double target = kernels::uniform(stream(group), shot) * sums.back();
      parts[std::upper_bound(sums.begin(), last, target) - sums.begin()].push_back(shot);
    }
    ++group.draws;
    std::vector<std::size_t> outcomes;
    for (std::size_t outcome = 0; outcome < parts.size(); ++outcome) {
      if (!parts[outcome].empty()) outcomes.push_back(outcome);
    }
    std::ranges::stable_sort(outcomes, std::greater{}, [&](auto o) { return parts[o].size(); });
    for (const std::size_t outcome : std::span(outcomes).first(outcomes.size() - 1)) {
      Group& other = waiting_.emplace_back(Group{std::move(parts[outcome])});
      if (pool_.available() == 0) continue;
      other.draws = group.draws;
      runner_.choose(
          other.branch.emplace(Branch{pool_.copy(*branch.matrix), branch.classical, branch.place}),
          outcome, weights[outcome]);
    }
    group.shots = std::move(parts[outcomes.back()]);
    runner_.choose(branch, outcomes.back(), weights[outcomes.back()]);
  }

  void record(const Group& group, Branch& branch) {
    const Statevector pure = MixedReadout(*branch.matrix, job_.wires).outcomes(job_.threads);
    // With no split it is the run's own, so that State::sample gives the same shots.
    const std::uint64_t seed =
        stream(group) + kernels::scramble(group.draws << 32 | group.shots[0]);
    std::vector<std::uint64_t> finals(group.shots.size() * words_);
    Readout(*pure.backend, pure.map, job_.wires)
        .sample(measured_, group.shots.size(), seed, runner_.poll())
        .pack(0, finals);
    std::vector<std::uint64_t> earlier(words_);
    for (int clbit = 0; clbit < std::ssize(measured_); ++clbit) {
      if (measured_[clbit] >= 0 || !branch.classical.bit(clbit)) continue;
      earlier[clbit / kWordBits] |= std::uint64_t{1} << clbit % kWordBits;
    }
    auto word = finals.begin();
    for (const std::uint32_t shot : group.shots) {
      std::uint64_t* record = records_.get() + shot * words_;
      for (const std::uint64_t bits : earlier) *record++ = bits | *word++;
    }
  }

  Runner& runner_;
  const Job& job_;
  Pool& pool_;
  const std::size_t shots_;
  const std::uint64_t seed_;
  const std::vector<int> measured_;
  const std::size_t words_;  // Of a record.
  std::vector<Group> waiting_;
  std::shared_ptr<std::uint64_t[]> records_;
};

}  // namespace

Samples draw_shots(Runner& runner, const Job& job, Pool& pool, std::uint64_t shots,
                   std::uint64_t seed, const Finish& finish, double& readout_ms) {
  return Sampler(runner, job, pool, shots, seed).run(finish, readout_ms);
}

}  // namespace qstride::density
