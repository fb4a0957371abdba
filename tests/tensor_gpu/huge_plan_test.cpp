// Jobs too large to follow element by element: their plans must exist, and their counts fit.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "kernels/tensor/cuda/gett/plan.h"
#include "kernels/tensor/cuda/tiles/plan.h"
#include "tests/tensor_gpu/tile_nests.h"

namespace qstride::test::tiles {
namespace {

namespace gpu = kernels::tensor::cuda;

constexpr int kHugeRounds = 300;

std::int64_t up_to_bits(Random& random, int bits) {
  return (std::int64_t{1} << below(random, bits + 1)) + below(random, 3);
}

void expect_launchable(const gpu::tiles::Nest& nest, Random& random) {
  const Axes kept(nest.axes.begin(), nest.axes.begin() + nest.kept);
  SCOPED_TRACE(describe(kept, {nest.axes.begin() + nest.kept, nest.axes.end()}));
  const gpu::tiles::Target target{.multiprocessors = 132, .aligned = below(random, 4) != 0};
  std::vector<gpu::tiles::Launch> launches;
  ASSERT_NO_THROW(launches = plan(nest, std::max(nest.bytes[kD], 4), target));
  for (const auto& [layout, splits, split_bytes] : launches) {
    EXPECT_LE(layout.shared_bytes, gpu::tiles::kMaxSharedBytes);
    EXPECT_LE(splits, 65535U);
    EXPECT_LE(splits * split_bytes, 64 << 20);
  }
}

TEST(HugePlan, MapsAndFoldsOfUpTo2To36Elements) {
  Random random(1);
  for (int round = 0; round < kHugeRounds; ++round) {
    const std::int64_t most = up_to_bits(random, 12) << 24;
    expect_launchable(gpu::tiles::nest_of(random_map(random, most)), random);
    expect_launchable(gpu::tiles::nest_of(random_reduction(random, most)), random);
    expect_launchable(gpu::tiles::nest_of(random_contraction(random, most)), random);
  }
}

TEST(HugePlan, TiledContractionsCountIn31Bits) {
  constexpr gpu::gett::Limits kCard{132, 219 << 10};
  Random random(2);
  for (int round = 0; round < kHugeRounds; ++round) {
    std::array<std::int64_t, 4> most{};
    for (int left = 50, first = below(random, 4), i = 0; i < 4; ++i) {
      most[(first + i) % 4] = up_to_bits(random, std::min(left, 30));
      left = std::max(left - static_cast<int>(std::log2(most[(first + i) % 4])), 0);
    }
    ContractJob job = random_product(random, most);
    if (volume(job.m) < volume(job.n)) job = mirrored(job);
    if (!suits_tiles(job, kCard)) continue;
    SCOPED_TRACE(describe(kept_axes(job), job.k));
    gpu::gett::Plan plan;
    ASSERT_NO_THROW(plan = plan_tiles(job, choose_shape(job, kCard), kCard, round % 4 != 0));
    const gpu::gett::Code& code = plan.code;
    EXPECT_LE(code.shared_bytes(), kCard.stage_bytes);
    for (const gpu::gett::FlatIndex& flat : {code.lines[kA], code.lines[kB], code.depth}) {
      double count = 1;
      for (int i = flat.first; i < flat.last; ++i) count *= code.digits[i].extent.value();
      EXPECT_LT(count, 0x1p31 - 1024);
    }
    EXPECT_LT(1.0 * code.tiles.value() * code.parts.value() * volume(job.batch), 0x1p31 - 1024);
  }
}

}  // namespace
}  // namespace qstride::test::tiles
