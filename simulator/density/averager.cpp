#include "simulator/density/averager.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

namespace qstride::density {
namespace {

class Averager {
 public:
  Averager(Runner& runner, const Job& job, Pool& pool) : runner_(runner), job_(job), pool_(pool) {}

  void run(const Statevector* initial, const Finish& finish) {
    do {
      choices_made_ = 0;
      runner_.cover(first_ = 0, share_ = 1);
      follow({initial != nullptr ? pool_.copy(*initial) : pool_.take(job_.initial),
              Classical(job_.circuit)},
             false);
      while (!waiting_.empty()) {
        auto next = waiting_.extract(waiting_.begin());
        Branch& branch = next.mapped();
        if (branch.place.op < job_.circuit.ops().size()) {
          follow(std::move(branch), !std::get<Values>(next.key()).empty());
        } else {
          runner_.pay(branch);
          finish(branch.matrix);
          pool_.give_back(std::move(branch.matrix));
        }
      }
      while (!choices_.empty() && choices_.back()) choices_.pop_back();
      if (!choices_.empty()) choices_.back() = true;
    } while (!choices_.empty());
  }

 private:
  using Values = std::vector<std::uint64_t>;
  using Key = std::tuple<std::size_t, std::size_t, Values>;  // The op, the entry, what is live.

  void follow(Branch branch, bool until_quiet) {
    if (!runner_.advance(branch, until_quiet)) return wait(std::move(branch), {});
    const std::vector<double> weights = runner_.weigh(branch);
    const std::vector<std::size_t> outcomes = make_room(possible(weights, *branch.matrix));
    if (outcomes.empty()) pool_.give_back(std::move(branch.matrix));
    for (const std::size_t outcome : outcomes) {
      Branch child{outcome == outcomes.back() ? std::exchange(branch.matrix, {})
                                              : pool_.copy(*branch.matrix),
                   branch.classical, branch.place};
      runner_.choose(child, outcome, weights[outcome]);
      Values live = runner_.liveness().key(branch.place.op, branch.place.entry, child.classical);
      wait(std::move(child), std::move(live));
    }
  }

  // An outcome that is no more than rounding is dropped, and so is the last of a loop's tail.
  static std::vector<std::size_t> possible(const std::vector<double>& weights,
                                           const Statevector& matrix) {
    const double rounding = matrix.engine.precision() == Precision::kSingle ? 1e-8 : 1e-16;
    const double total = std::reduce(weights.begin(), weights.end());
    std::vector<std::size_t> outcomes;
    for (std::size_t outcome = 0; outcome < weights.size() && total > rounding; ++outcome) {
      if (weights[outcome] > 4 * rounding * total) outcomes.push_back(outcome);
    }
    return outcomes;
  }

  // Returns the outcomes that this round follows.
  std::vector<std::size_t> make_room(std::vector<std::size_t> outcomes) {
    while (outcomes.size() > 1 && outcomes.size() - 1 > pool_.available()) {
      const bool second = choose_half();
      if (waiting_.empty()) {
        const auto middle = outcomes.begin() + std::ssize(outcomes) / 2;
        outcomes.erase(second ? outcomes.begin() : middle, second ? middle : outcomes.end());
        continue;
      }
      // The branch that is splitting belongs to the first half.
      const auto middle = std::next(waiting_.begin(), std::ssize(waiting_) / 2);
      for (auto dropped = second ? waiting_.begin() : middle;
           dropped != (second ? middle : waiting_.end()); dropped = waiting_.erase(dropped)) {
        pool_.give_back(std::move(dropped->second.matrix));
      }
      if (second) outcomes.clear();
    }
    return outcomes;
  }

  // Up to its last choice a round repeats the one before, to the last bit.
  bool choose_half() {
    if (choices_made_ == choices_.size()) choices_.push_back(false);
    const bool second = choices_[choices_made_++];
    share_ /= 2;
    if (second) first_ += share_;
    runner_.cover(first_, first_ + share_);
    return second;
  }

  void wait(Branch branch, Values live) {
    Key key(branch.place.op, branch.place.entry, std::move(live));
    const auto found = waiting_.find(key);
    if (found == waiting_.end()) {
      waiting_.emplace(std::move(key), std::move(branch));
      return;
    }
    Branch& twin = found->second;
    runner_.pay(twin);
    runner_.pay(branch);
    add_to(*twin.matrix, *branch.matrix, job_.threads);
    twin.place.iterations = std::max(twin.place.iterations, branch.place.iterations);
    pool_.give_back(std::move(branch.matrix));
  }

  Runner& runner_;
  const Job& job_;
  Pool& pool_;
  std::map<Key, Branch> waiting_;
  std::vector<bool> choices_;  // Which half is kept, each time that the pool runs out.
  std::size_t choices_made_ = 0;
  double first_ = 0;  // This round's share of the run.
  double share_ = 1;
};

}  // namespace

void average(Runner& runner, const Job& job, Pool& pool, const Statevector* initial,
             const Finish& finish) {
  Averager(runner, job, pool).run(initial, finish);
}

}  // namespace qstride::density
