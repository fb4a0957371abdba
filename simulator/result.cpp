#include "simulator/result.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "gates/errors.h"
#include "kernels/cpu/pages.h"
#include "kernels/cpu/team.h"
#include "simulator/tally.h"

namespace qstride {
namespace {

// A byte for each bit, eight at a time.
template <bool kAsText>
void write_bytes(const Samples& samples, std::span<std::byte> out, int threads) {
  static constexpr auto kBytesOf = [] {
    std::array<std::array<char, 8>, 256> table{};
    for (int value = 0; value < 256; ++value) {
      for (int b = 0; b < 8; ++b) {
        table[value][kAsText ? 7 - b : b] =
            static_cast<char>((kAsText ? '0' : 0) + (value >> b & 1));
      }
    }
    return table;
  }();
  const std::size_t width = samples.width();
  if (out.size() != samples.shots() * width) {
    throw InputError("the samples have " + std::to_string(samples.shots() * width) + " bits, not " +
                     std::to_string(out.size()));
  }
  if (out.empty()) return;
  constexpr std::size_t kShotsAtOnce = 256;
  const std::size_t words = (width + 63) / 64;
  const std::size_t groups = (width + 7) / 8;
  kernels::cpu::claim_pages(out, threads);
  kernels::cpu::Team(threads).split(
      samples.shots(), words, [&, width, words](std::size_t first, std::size_t last) {
        std::vector<std::uint64_t> packed;
        std::vector<char> lines(8 + std::min(kShotsAtOnce, last - first) * width + 8);
        for (; first < last; first += kShotsAtOnce) {
          const std::size_t count = std::min(kShotsAtOnce, last - first);
          packed.resize(count * words);
          samples.pack(first, packed);
          // The highest group may reach into a neighbour, which is therefore written after it.
          for (std::size_t group = groups; group-- > 0;) {
            const std::uint64_t* const from = &packed[group / 8];
            char* const to = &lines[kAsText ? width - 8 * group : 8 + 8 * group];
            for (std::size_t i = 0; i < count; ++i) {
              const std::size_t shot = kAsText ? count - 1 - i : i;
              std::memcpy(to + shot * width, &kBytesOf[from[shot * words] >> group % 8 * 8 & 255],
                          8);
            }
          }
          std::memcpy(&out[first * width], &lines[8], count * width);
        }
      });
}

}  // namespace

void Samples::unpack(std::span<std::uint8_t> out, int threads) const {
  write_bytes<false>(*this, std::as_writable_bytes(out), threads);
}

void Samples::spell(std::span<char> out) const {
  write_bytes<true>(*this, std::as_writable_bytes(out), 1);
}

void Samples::pack(std::size_t first, std::span<std::uint64_t> out) const {
  std::ranges::fill(out, 0);
  const std::size_t words = (width() + 63) / 64;
  // Neighbours that come from neighbours move together, up to the end of either word.
  for (std::size_t clbit = 0, end = 1; clbit < width(); clbit = end++) {
    const int source = sources_[clbit];
    if (source < 0) continue;
    while (end < width() && end % 64 != 0 && sources_[end] == sources_[end - 1] + 1 &&
           sources_[end] % 64 != 0) {
      ++end;
    }
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - (end - clbit));
    const std::uint64_t* from = data_.get() + first * words_ + source / 64;
    for (std::size_t i = clbit / 64, at = 0; i < out.size(); i += words, at += words_) {
      out[i] |= (from[at] >> source % 64 & mask) << clbit % 64;
    }
  }
}

std::vector<std::pair<std::string, std::uint64_t>> Samples::counts() const {
  std::vector<std::pair<std::string, std::uint64_t>> counts;
  const Tally tally(*this);
  counts.reserve(tally.counts().size());
  tally.for_each([&](std::string_view bits, auto count) { counts.emplace_back(bits, count); });
  return counts;
}

}  // namespace qstride
