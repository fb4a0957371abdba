#include "kernels/cpu/buffer.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "kernels/cpu/promised.h"

namespace qstride::kernels::cpu {
namespace {

TEST(Buffers, ShareNoMemoryWhenMappingsAreUsedAgain) {
  const std::uint64_t promised = promised_bytes;
  for (int round = 0; round < 3; ++round) {
    std::vector<Buffer> buffers;
    for (const std::size_t mebibytes : {1, 16, 4, 4, 32, 3, 16}) {
      const Buffer& made = buffers.emplace_back(mebibytes << 20);
      std::fill_n(made.as<char>(), made.size(), static_cast<char>(buffers.size()));
    }
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      const char* const first = buffers[i].as<char>();
      EXPECT_EQ(std::count(first, first + buffers[i].size(), i + 1), buffers[i].size());
    }
  }
  EXPECT_EQ(promised_bytes, promised);
}

}  // namespace
}  // namespace qstride::kernels::cpu
