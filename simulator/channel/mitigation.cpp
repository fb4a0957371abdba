// Applies a Mitigator's blocks to counts.
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <sstream>

#include "gates/spelling.h"
#include "kernels/cpu/team.h"
#include "simulator/channel/mitigator.h"
#include "simulator/channel/superoperator.h"
#include "simulator/tensor/operations.h"

namespace qstride::channel {
namespace {

// Up to here, a vector of all outcomes may be the cheaper way: 32 MiB.
constexpr int kMaxDenseBits = 22;

// Blocks share a table up to this many bits.
constexpr std::size_t kTableBits = 8;

std::size_t value_at(const std::string& text, std::span<const int> bits) {
  std::size_t value = 0;
  for (std::size_t i = 0; i < bits.size(); ++i) {
    value |= static_cast<std::size_t>(text[text.size() - 1 - bits[i]] - '0') << i;
  }
  return value;
}

std::vector<std::string> all_strings(int bits) {
  std::vector<std::string> all(std::size_t{1} << bits, std::string(bits, '0'));
  for (std::size_t value = 0; value < all.size(); ++value) {
    for (int bit = 0; bit < bits; ++bit) {
      if ((value >> bit & 1) != 0) all[value][bits - 1 - bit] = '1';
    }
  }
  return all;
}

}  // namespace

void Mitigator::check_string(const std::string& bits) const {
  if (std::ssize(bits) == num_bits_ && bits.find_first_not_of("01") == std::string::npos) return;
  throw InputError("the outcome " + quote(bits) + " must be " + count_of(num_bits_, "digit") +
                   ", each 0 or 1, without spaces");
}

double Mitigator::total_of(const Histogram& counts) const {
  for (const Block& block : blocks_) {
    if (!block.inverse.empty()) continue;
    throw InputError("the readout error on bit " + std::to_string(block.bits[0]) +
                     " is singular: what it records says nothing of some outcomes; leave it out");
  }
  double total = 0;
  for (const auto& [bits, count] : counts) {
    check_string(bits);
    if (!std::isfinite(count) || count < 0) {
      throw InputError("the count of " + quote(bits) + " must be finite and not negative");
    }
    total += count;
  }
  if (total == 0) throw InputError("the counts hold no shot");
  return total;
}

// A vector of all outcomes goes through one block after another.
std::vector<double> Mitigator::all_values(const Histogram& counts) const {
  const std::vector<int> all = first_qubits(num_bits_);
  std::vector<double> values(std::size_t{1} << num_bits_);
  std::vector<double> next(values.size());
  for (const auto& [bits, count] : counts) values[value_at(bits, all)] += count;
  const Shape extents(num_bits_, 2);
  const tensor::Modes recorded(all.rbegin(), all.rend());
  for (const Block& block : blocks_) {
    tensor::Modes matrix(block.bits.rbegin(), block.bits.rend());
    tensor::Modes output = recorded;
    for (std::size_t i = block.bits.size(); i-- > 0;) {
      matrix.push_back(output[num_bits_ - 1 - block.bits[i]] += num_bits_);
    }
    tensor::contract({{matrix, recorded}, output},
                     {tensor::view(block.inverse.data(), Shape(matrix.size(), 2)),
                      tensor::view(values.data(), extents)},
                     tensor::view(next.data(), extents));
    values.swap(next);
  }
  return values;
}

// For one outcome, each run of blocks gives a table of what each recorded value adds to it. A
// counted string then adds the product of one entry of each table.
std::vector<double> Mitigator::some_values(const Histogram& counts,
                                           const std::vector<std::string>& outcomes,
                                           const Progress& progress) const {
  struct Run {
    std::vector<const Block*> blocks;
    std::vector<int> bits;
    std::vector<std::uint16_t> counted;  // The value of its bits in each string.
  };
  std::vector<Run> runs(1);
  for (const Block& block : blocks_) {
    const std::size_t taken = runs.back().bits.size();
    if (taken > 0 && taken + block.bits.size() > kTableBits) runs.emplace_back();
    runs.back().blocks.push_back(&block);
    std::ranges::copy(block.bits, std::back_inserter(runs.back().bits));
  }
  const std::size_t each = runs.size() * (counts.size() + (2 << kTableBits));
  if (const double work = 1.0 * each * outcomes.size(); work > kMaxMitigationWork) {
    std::ostringstream text;
    text << count_of(outcomes.size(), "outcome") << " of " << count_of(counts.size(), "string")
         << " take " << work << " steps, and the limit is " << kMaxMitigationWork
         << "; name fewer outcomes, or take expectation values";
    throw InputError(text.str());
  }
  std::vector<double> shots;
  shots.reserve(counts.size());
  for (const auto& [bits, count] : counts) {
    shots.push_back(count);
    for (Run& run : runs) run.counted.push_back(value_at(bits, run.bits));
  }

  std::vector<double> values(outcomes.size());
  const auto one = [&](kernels::Index index, int /*worker*/) {
    std::vector<double> terms = shots;
    std::array<double, 1 << kMaxReadoutBits> table;
    for (const Run& run : runs) {
      table[0] = 1;
      std::size_t filled = 1;
      for (const Block* block : run.blocks) {
        const std::size_t size = std::size_t{1} << block->bits.size();
        const double* column = &block->inverse[value_at(outcomes[index], block->bits)];
        for (std::size_t r = size; r-- > 0;) {
          for (std::size_t i = 0; i < filled; ++i)
            table[r * filled + i] = table[i] * column[r * size];
        }
        filled *= size;
      }
      for (std::size_t i = 0; i < terms.size(); ++i) terms[i] *= table[run.counted[i]];
    }
    values[index] = std::reduce(terms.begin(), terms.end());
  };
  kernels::cpu::Team team(0);
  team.run(team.workers_for(values.size(), values.size() * each), values.size(), one, progress);
  return values;
}

Histogram Mitigator::probabilities(const Histogram& counts,
                                   std::optional<std::vector<std::string>> outcomes,
                                   const Progress& progress) const {
  const double total = total_of(counts);
  if (!outcomes && num_bits_ <= kMaxListedBits) outcomes = all_strings(num_bits_);
  if (!outcomes) {
    outcomes.emplace();
    for (const auto& each : counts) outcomes->push_back(each.first);
  }
  for (const std::string& bits : *outcomes) check_string(bits);
  const bool dense = num_bits_ <= kMaxDenseBits &&
                     std::ldexp(8.0, num_bits_) <= 1.0 * outcomes->size() * (counts.size() + 256);
  const std::vector<double> values =
      dense ? all_values(counts) : some_values(counts, *outcomes, progress);
  const std::vector<int> all = first_qubits(num_bits_);
  Histogram result;
  result.reserve(outcomes->size());
  for (std::string& bits : *outcomes) {
    const double value = values[dense ? value_at(bits, all) : result.size()];
    result.emplace_back(std::move(bits), value / total);
  }
  return result;
}

Estimate Mitigator::expectation(const Histogram& counts, const Observable& observable) const {
  const double total = total_of(counts);
  observable.check_width(num_bits_);
  std::vector<std::pair<const Block*, int>> home(num_bits_);  // And the place in it.
  for (const Block& block : blocks_) {
    for (int i = 0; i < std::ssize(block.bits); ++i) home[block.bits[i]] = {&block, i};
  }
  // What a shot of each string says of the observable. Blocks that a term leaves out give 1.
  std::vector<double> says(counts.size());
  for (const PauliTerm& term : observable.terms()) {
    std::map<const Block*, std::size_t> masks;
    for (const PauliFactor& factor : term.factors) {
      if (factor.flips()) throw InputError(quote(term.text()) + ": counts give only strings of Z");
      const auto [block, place] = home[factor.qubit];
      if (factor.signs()) masks[block] |= std::size_t{1} << place;
    }
    std::vector<double> products(counts.size(), term.weight);
    for (const auto& [block, mask] : masks) {
      std::vector<double> signs(std::size_t{1} << block->bits.size());
      for (std::size_t i = 0; i < block->inverse.size(); ++i) {
        const bool odd = std::popcount(i & mask) % 2 != 0;
        signs[i >> block->bits.size()] += odd ? -block->inverse[i] : block->inverse[i];
      }
      for (std::size_t i = 0; i < counts.size(); ++i) {
        products[i] *= signs[value_at(counts[i].first, block->bits)];
      }
    }
    std::ranges::transform(says, products, says.begin(), std::plus{});
  }
  double mean = 0;
  double variance = 0;
  for (std::size_t i = 0; i < says.size(); ++i) mean += says[i] * counts[i].second / total;
  for (std::size_t i = 0; i < says.size(); ++i) {
    variance += (says[i] - mean) * (says[i] - mean) * counts[i].second / total;
  }
  return {mean, std::sqrt(variance / total)};
}

}  // namespace qstride::channel
