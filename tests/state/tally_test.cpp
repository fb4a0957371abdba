// Counts and unpacked bits agree with the shots read one bit at a time, whichever way they are
// made.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "simulator/result.h"

namespace qstride::test {
namespace {

TEST(Samples, CountsAndBytesAreThoseOfTheBits) {
  std::mt19937_64 random(1);
  for (const std::size_t shots : {0, 1, 300, 5000}) {
    for (const std::size_t width : {0, 1, 8, 13, 30, 64, 65, 200}) {
      for (const std::size_t words : {1, 3}) {
        // Some shots repeat, some bits share their source, and some have none.
        const auto data = std::make_shared<std::uint64_t[]>(shots * words + 1);
        for (std::size_t i = 0; i < shots * words; ++i) {
          data.get()[i] = i / words % 3 == 2 ? data.get()[i - 2 * words] : random();
        }
        std::vector<int> sources(width);
        for (int& source : sources) source = static_cast<int>(random() % (64 * words + 1)) - 1;
        const Samples samples(data, shots, words, sources);

        std::map<std::string, std::uint64_t> counts;
        std::vector<std::uint8_t> bytes;
        for (std::size_t shot = 0; shot < shots; ++shot) {
          std::string text;
          for (std::size_t clbit = 0; clbit < width; ++clbit) {
            bytes.push_back(samples.bit(shot, clbit) ? 1 : 0);
            text += static_cast<char>('0' + bytes.back());
          }
          ++counts[{text.rbegin(), text.rend()}];
        }
        std::vector<std::uint8_t> unpacked(bytes.size());
        samples.unpack(unpacked);
        EXPECT_EQ(unpacked, bytes) << shots << " shots of " << width;
        EXPECT_EQ(samples.counts(), decltype(samples.counts())(counts.begin(), counts.end()))
            << shots << " shots of " << width;
      }
    }
  }
}

TEST(Samples, ThreadsUnpackTheSameBytes) {
  constexpr std::size_t kShots = 200'001;
  const auto data = std::make_shared<std::uint64_t[]>(kShots);
  std::generate_n(data.get(), kShots, std::mt19937_64(1));
  const Samples samples(data, kShots, 1, {0, 1, 2, 3, 9, -1, 63, 7, 8, 9, 10});
  std::vector<std::uint8_t> alone(kShots * samples.width());
  std::vector<std::uint8_t> shared(alone.size(), 2);
  samples.unpack(alone, 1);
  samples.unpack(shared, 3);
  EXPECT_EQ(shared, alone);
}

}  // namespace
}  // namespace qstride::test
