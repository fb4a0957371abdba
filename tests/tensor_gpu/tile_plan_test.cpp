// Follows the launches of the tiled kernels on the host, thread by thread. In place of numbers,
// each element is a hash of its address, so a sum is right only if it has exactly the right terms.
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <unordered_map>

#include "kernels/tensor/cuda/tiles/plan.h"
#include "tests/tensor_gpu/tile_nests.h"

namespace qstride::test::tiles {
namespace {

using namespace kernels::tensor::cuda::tiles;  // NOLINT(google-build-using-namespace)

using Word = std::uint64_t;
using Memory = std::unordered_map<std::int64_t, Word>;  // By offset in bytes.
using Source = std::function<Word(int input, std::int64_t offset)>;

Word hash_of(int input, std::int64_t offset) {
  const Word mixed = (static_cast<Word>(offset) * 4 + input + 1) * 0x9e3779b97f4a7c15;
  return (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9 | 1;
}

void require(bool holds, const char* rule) {
  if (!holds) throw std::logic_error(rule);
}

class Block {
 public:
  Block(const Launch& launch, const std::array<int, 4>& bytes, const std::array<int, 3>& pointers,
        const Source& source)
      : launch_(launch),
        code_(launch.layout.code),
        bytes_(bytes),
        pointers_(pointers),
        source_(source) {
    shared_.resize(launch.layout.shared_bytes / 2);
    for (int thread = 0; thread < kThreads; ++thread)
      spots_[thread] = code_.threads.position(thread);
  }

  void run(std::uint32_t kept, std::uint32_t split, Memory& output) {
    std::vector<Word> cells(code_.outputs);
    Origin origin;
    for (std::uint32_t folded = split; folded < code_.folded_tiles; folded += launch_.splits) {
      origin = code_.origin(kept, folded);
      if (origin.outside) return;
      for (int input = 0; input < code_.inputs; ++input) copy(input, origin);
      for_each_slot(origin,
                    [&](const Spot& slot) { cells[slot.cell % code_.outputs] += fold(slot); });
    }
    for_each_slot(origin, [&](const Spot& slot) {
      if (!inside(slot) || slot.cell >= cells.size()) return;
      const std::int64_t at = slot.global + split * launch_.split_bytes;
      require(output.emplace(at, cells[slot.cell]).second, "an output is written once");
    });
  }

 private:
  bool inside(const Spot& spot) const { return (spot.edge & code_.threads.guard) == 0; }

  std::uint32_t skew(int input, const Origin& origin) const {
    return (pointers_[input] + origin.global[input]) & std::max(code_.loads[input].width - 1, 0);
  }

  void copy(int input, const Origin& origin) {
    const Load& load = code_.loads[input];
    for (int thread = 0; thread < kThreads; ++thread) {
      Place start = load.threads.position(thread);
      start.add({origin.global[input], origin.edge[input], skew(input, origin)}, 1);
      for (int step = load.begin; step < load.end; ++step) {
        Place place = start;
        place.add(code_.load_steps[step], 1);
        if ((place.edge & load.threads.guard) != 0) continue;
        const auto off = static_cast<int>((pointers_[input] + place.global) & (load.width - 1));
        require(off == static_cast<int>(place.shared % load.width), "both ends are equally skewed");
        require(off == 0 || load.width == 16, "only the widest pieces are skewed");
        for (int at = -off; at < load.width - off; at += bytes_[input]) {
          const std::int64_t from = place.global + at;
          const bool read = load.width < 16 || from < load.limit;
          shared_.at((place.shared + at) / 2) = read ? source_(input, from) : 0;
        }
      }
    }
  }

  template <class Visit>
  void for_each_slot(const Origin& origin, Visit visit) const {
    for (const Spot& spot : spots_) {
      for (int step = 0; step < code_.kept_steps; ++step) {
        Spot slot{origin.global[kD],
                  origin.edge[kD],
                  0,
                  {skew(kA, origin), skew(kB, origin), skew(kC, origin)}};
        slot.add(spot, 1);
        slot.add(code_.steps[step], 1);
        if ((slot.edge & kIdle) == 0) visit(slot);
      }
    }
  }

  Word fold(const Spot& slot) const {
    Word sum = 0;
    for (int step = 0; step < std::max(code_.folded_steps, 1); ++step) {
      Spot spot = slot;
      if (code_.folded_steps != 0) spot.add(code_.steps[code_.kept_steps + step], 1);
      Word product = 1;
      for (int i = 0; i < code_.inputs; ++i) product *= shared_.at(spot.shared[i] / 2);
      if (!code_.ragged || inside(spot)) sum += product;
    }
    return sum;
  }

  const Launch& launch_;
  const TileCode& code_;
  std::array<int, 4> bytes_;
  std::array<int, 3> pointers_;
  const Source& source_;
  std::vector<Word> shared_;
  std::array<Spot, kThreads> spots_;
};

void expect_right(const Nest& nest, Random& random) {
  const Axes kept(nest.axes.begin(), nest.axes.begin() + nest.kept);
  const Axes folded(nest.axes.begin() + nest.kept, nest.axes.end());
  SCOPED_TRACE(describe(kept, folded));
  const Target target{.multiprocessors = 1 << below(random, 4), .aligned = below(random, 4) != 0};
  const int partial_bytes = std::max(nest.bytes[kD], 4);
  std::array<std::array<std::int64_t, 2>, 3> ends{};
  std::array<int, 3> pointers{};
  for (int input = kA; input < kD; ++input) {
    ends[input] = reach(kept, folded, input);
    if (!target.aligned) pointers[input] = below(random, 8) * nest.bytes[input];
  }
  Source source = [&](int input, std::int64_t offset) {
    const std::int64_t first = (pointers[input] + ends[input][0] * nest.bytes[input]) & ~15;
    require(pointers[input] + offset >= first && offset <= ends[input][1] * nest.bytes[input],
            "reads stay in the tensor, or in the aligned piece in which it starts");
    return hash_of(input, offset);
  };
  std::array<int, 4> bytes = nest.bytes;
  Memory output;
  Memory partial;
  for (const Launch& launch : plan(nest, partial_bytes, target)) {
    const TileCode& code = launch.layout.code;
    ASSERT_TRUE(code.kept_steps == kSlots || (code.lanes == 1 && code.folded_tiles == 1));
    partial = std::exchange(output, {});
    for (std::uint32_t y = 0; y < launch.splits; ++y) {
      for (std::uint32_t x = 0; x < code.kept_tiles; ++x)
        Block(launch, bytes, pointers, source).run(x, y, output);
    }
    source = [&](int /*input*/, std::int64_t offset) { return partial.at(offset); };
    bytes[kA] = partial_bytes;
    pointers = {};
  }

  ASSERT_EQ(output.size(), volume(kept));
  std::int64_t wrong = 0;
  for_each_point(kept, {}, [&](const Offsets& start) {
    Word sum = 0;
    for_each_point(folded, start, [&](const Offsets& at) {
      Word product = 1;
      for (int i = kA; i < kD && nest.bytes[i] != 0; ++i)
        product *= hash_of(i, at[i] * nest.bytes[i]);
      sum += product;
    });
    wrong += output.at(start[kD] * nest.bytes[kD]) != sum ? 1 : 0;
  });
  EXPECT_EQ(wrong, 0);
}

constexpr int kPlanRounds = 30;

TEST(TilePlan, CoversMaps) {
  Random random(1);
  for (int i = 0; i < kPlanRounds; ++i) expect_right(nest_of(random_map(random, 40'000)), random);
}

TEST(TilePlan, CoversReductions) {
  Random random(2);
  for (int i = 0; i < kPlanRounds; ++i)
    expect_right(nest_of(random_reduction(random, 150'000)), random);
}

TEST(TilePlan, CoversContractions) {
  Random random(3);
  for (int i = 0; i < kPlanRounds; ++i)
    expect_right(nest_of(random_contraction(random, 150'000)), random);
}

TEST(TilePlan, ReachesBeyond32Bits) {
  constexpr std::int64_t kFar = std::int64_t{1} << 33;
  Random random(4);
  expect_right(
      {{{3, {kFar, 0, 0, 1}}, {70, {1, 0, 0, -kFar}}, {90, {-4 * kFar, 0, 0, 3}}}, 3, {4, 0, 0, 8}},
      random);
}

TEST(TilePlan, VisitsLongOddAxesInGroups) {
  const Nest nest = nest_of(three_layouts());
  const TileCode code = plan(nest, 1, {})[0].layout.code;
  EXPECT_TRUE(std::ranges::any_of(code.digits, [](auto& digit) { return digit.group_mask != 0; }));
  Random random(5);
  expect_right(nest, random);
}

TEST(TilePlan, TakesOneLaunchForASmallSum) {
  const ReduceJob job{.kept = {}, .folded = {{10'000, {1}}}, .input = {Type::kFloat32}};
  EXPECT_EQ(plan(nest_of(job), 4, {.multiprocessors = 132}).size(), 1);
}

TEST(TilePlan, RefusesMoreTilesThanItCanNumber) {
  const ReduceJob job{.kept = {}, .folded = {{std::int64_t{1} << 60, {0}}}, .input = {}};
  EXPECT_THROW(plan(nest_of(job), 8, {}), std::invalid_argument);
}

}  // namespace
}  // namespace qstride::test::tiles
