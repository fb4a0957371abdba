#include "simulator/tally.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <numeric>
#include <span>

#include "kernels/cpu/pages.h"

namespace qstride {
namespace {

// The bits of each shot that can differ, each once and in the order of their significance.
using Keys = std::vector<std::uint64_t>;

Keys zeros(std::size_t count) {
  Keys keys;
  kernels::cpu::grow_by(keys, count);
  return keys;
}

// Digit by digit, from the lowest. The places that one digit sends keys to stay in the cache.
void radix_sort(Keys& keys, int bits) {
  constexpr int kMostDigitBits = 11;
  if (keys.size() >> kMostDigitBits == 0) return std::sort(keys.begin(), keys.end());
  const int digits = (bits + kMostDigitBits - 1) / kMostDigitBits;
  const int digit_bits = (bits + digits - 1) / digits;
  const std::uint64_t mask = (std::uint64_t{1} << digit_bits) - 1;
  Keys sorted = zeros(keys.size());
  for (int shift = 0; shift < bits; shift += digit_bits) {
    std::vector<std::size_t> places(mask + 1);
    for (const std::uint64_t key : keys) ++places[key >> shift & mask];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
    for (const std::uint64_t key : keys) sorted[places[key >> shift & mask]++] = key;
    keys.swap(sorted);
  }
}

// Each of the next three leaves the distinct keys, ascending, and returns their counts.

std::vector<std::uint64_t> count_in_bins(Keys& keys, int bits) {
  std::vector<std::uint64_t> counts(std::size_t{1} << bits);
  for (const std::uint64_t key : keys) ++counts[key];
  keys.clear();
  for (std::uint64_t key = 0; key < counts.size(); ++key) {
    if (counts[key] == 0) continue;
    counts[keys.size()] = counts[key];
    keys.push_back(key);
  }
  counts.resize(keys.size());
  return counts;
}

std::vector<std::uint64_t> count_short_keys(Keys& keys, int bits) {
  radix_sort(keys, bits);
  std::vector<std::uint64_t> counts;
  kernels::cpu::reserve_more(counts, keys.size());
  for (const std::uint64_t key : keys) {
    if (counts.empty() || key != keys[counts.size() - 1]) {
      keys[counts.size()] = key;
      counts.push_back(0);
    }
    ++counts.back();
  }
  keys.resize(counts.size());
  return counts;
}

std::vector<std::uint64_t> count_long_keys(Keys& keys, std::size_t words) {
  using Key = std::span<const std::uint64_t>;
  std::vector<Key> sorted;
  for (std::size_t at = 0; at < keys.size(); at += words) sorted.emplace_back(&keys[at], words);
  std::ranges::sort(sorted, [](Key a, Key b) {
    return std::lexicographical_compare(a.rbegin(), a.rend(), b.rbegin(), b.rend());
  });
  Keys distinct;
  std::vector<std::uint64_t> counts;
  for (const Key key : sorted) {
    if (counts.empty() || !std::ranges::equal(key, Key(distinct).last(words))) {
      distinct.insert(distinct.end(), key.begin(), key.end());
      counts.push_back(0);
    }
    ++counts.back();
  }
  keys.swap(distinct);
  return counts;
}

}  // namespace

Tally::Tally(const Samples& samples) {
  // A source that several classical bits share counts where it is most significant.
  std::vector<int> in_key;
  std::vector<int> from_top(64 * samples.words_, -1);
  for (std::size_t clbit = samples.width(); clbit-- > 0;) {
    const int source = samples.sources_[clbit];
    if (source < 0 || from_top[source] >= 0) continue;
    from_top[source] = static_cast<int>(in_key.size());
    in_key.push_back(source);
  }
  std::ranges::reverse(in_key);
  const int bits = static_cast<int>(in_key.size());
  std::vector<int> sources = samples.sources_;
  for (int& source : sources) {
    if (source >= 0) source = bits - 1 - from_top[source];
  }

  const std::size_t words = std::max(1, (bits + 63) / 64);
  const auto keys = std::make_shared<Keys>(zeros(samples.shots() * words));
  Samples(samples.data_, samples.shots(), samples.words_, std::move(in_key)).pack(0, *keys);
  constexpr int kMostBinBits = 21;  // More bins than that miss the cache at every shot.
  if (bits <= std::min<int>(kMostBinBits, std::bit_width(samples.shots()))) {
    counts_ = count_in_bins(*keys, bits);
  } else {
    counts_ = words == 1 ? count_short_keys(*keys, bits) : count_long_keys(*keys, words);
  }
  outcomes_ = {{keys, keys->data()}, counts_.size(), words, std::move(sources)};
}

std::string Tally::bits(std::size_t outcome) const {
  std::string text(outcomes_.width(), '0');
  outcomes_.part(outcome, 1).spell(text);
  return text;
}

void Tally::for_each(const std::function<void(std::string_view, std::uint64_t)>& take) const {
  constexpr std::size_t kOutcomesAtOnce = 1024;
  const std::size_t width = outcomes_.width();
  std::string text;
  for (std::size_t first = 0; first < counts_.size(); first += kOutcomesAtOnce) {
    const std::size_t count = std::min(kOutcomesAtOnce, counts_.size() - first);
    text.resize(count * width);
    outcomes_.part(first, count).spell(text);
    for (std::size_t i = 0; i < count; ++i) {
      take({text.data() + i * width, width}, counts_[first + i]);
    }
  }
}

}  // namespace qstride
