#include "simulator/misread.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "kernels/random.h"
#include "simulator/readout.h"

namespace qstride {
namespace {

// Misreadings are rare, so it leaps from one shot that may have one to the next, as if every value
// were misread as often as the worst.
void misread_bits(const ReadoutErrorOp& op, std::span<std::uint64_t> records, std::size_t words,
                  std::uint64_t seed) {
  const std::size_t values = std::size_t{1} << op.clbits.size();
  double worst = 0;
  for (std::size_t v = 0; v < values; ++v) worst = std::max(worst, 1 - op.error->row(v)[v]);
  if (worst == 0) return;
  const double leap = 1 / std::log1p(-worst);
  const std::size_t shots = records.size() / words;
  std::uint64_t draws = 0;
  for (std::size_t shot = 0;; ++shot) {
    const double gap = std::log(1 - kernels::uniform(seed, draws++)) * leap;
    if (gap >= static_cast<double>(shots - shot)) return;
    shot += static_cast<std::size_t>(gap);
    std::uint64_t* record = &records[shot * words];
    std::size_t value = 0;
    for (std::size_t i = 0; i < op.clbits.size(); ++i) {
      value |= (record[op.clbits[i] / kWordBits] >> op.clbits[i] % kWordBits & 1) << i;
    }
    const std::span<const double> row = op.error->row(value);
    double rest = kernels::uniform(seed, draws++) * worst;
    std::size_t flips = 1;
    while (flips < values && (rest -= row[value ^ flips]) >= 0) ++flips;
    for (std::size_t i = 0; i < op.clbits.size(); ++i) {
      record[op.clbits[i] / kWordBits] ^= (flips >> i & 1) << op.clbits[i] % kWordBits;
    }
  }
}

}  // namespace

Samples misread(const Samples& samples, const Circuit& circuit, const Outline& outline,
                std::uint64_t seed, const Progress& progress) {
  if (outline.final_readout_errors().empty()) return samples;
  const std::size_t words = (samples.width() + kWordBits - 1) / kWordBits;
  const std::size_t size = samples.shots() * words;
  require_host_memory("the shots", static_cast<double>(size * sizeof(std::uint64_t)));
  const std::shared_ptr records = std::make_unique_for_overwrite<std::uint64_t[]>(size);

  // The shots of a block stay in the cache for all of the errors.
  constexpr std::size_t kBlockShots = 1 << 14;
  constexpr std::uint64_t kOwnStream = 0x72656164;  // Apart from the numbers that drew the shots.
  std::uint64_t stream = kernels::scramble(seed ^ kOwnStream);
  for (std::size_t first = 0; first < samples.shots(); first += kBlockShots) {
    if (progress) progress(static_cast<double>(first) / static_cast<double>(samples.shots()));
    const std::span block(records.get() + first * words,
                          std::min(kBlockShots, samples.shots() - first) * words);
    samples.pack(first, block);
    for (const std::size_t index : outline.final_readout_errors()) {
      misread_bits(std::get<ReadoutErrorOp>(circuit.ops()[index]), block, words, ++stream);
    }
  }
  std::vector<int> sources(samples.width());
  std::iota(sources.begin(), sources.end(), 0);
  return {records, samples.shots(), words, std::move(sources)};
}

}  // namespace qstride
