// A sharded back end answers as one that holds the whole state, whatever the passes and the
// readout.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "kernels/cpu/cpu.h"
#include "simulator/distributed/sharded_backend.h"
#include "tests/support/random_pass.h"
#include "tests/support/thread_ranks.h"

namespace qstride::test {
namespace {

using namespace kernels;  // NOLINT(google-build-using-namespace)

// Both get the same calls. The random numbers are the same on every rank.
class Twins {
 public:
  Twins(const std::shared_ptr<World>& world, int qubits, std::uint64_t seed)
      : engine_({.device = Device::kCpu, .threads = 1, .ranks = Ranks::kShard, .world = world},
                qubits, 0),
        sharded_(engine_.allocate()),
        whole_(cpu::make_backend({.address_bits = qubits}, 1)),
        random_(seed) {}

  distributed::ShardedBackend& sharded() {
    return static_cast<distributed::ShardedBackend&>(*sharded_);
  }
  int tile_bits() const { return engine_.limits().tile_bits; }
  int live_bits() const { return live_bits_; }
  int between(int least, int most) {
    return least + static_cast<int>(random_() % static_cast<unsigned>(most - least + 1));
  }

  void run(int address_bits) {
    auto [pass, numbers] = random_pass(
        engine_.limits(),
        {.address_bits = address_bits, .live_bits = live_bits_, .steps = 6, .rearranges = true},
        random_);
    sharded_->run(pass, numbers, {});
    whole_->run(pass, numbers, {});
    live_bits_ = address_bits;
  }

  void resize(int live_bits) {
    sharded_->clear(live_bits_, live_bits);
    whole_->clear(live_bits_, live_bits);
    live_bits_ = live_bits;
  }

  void compare_amplitudes() {
    const Vectors columns = random_basis(live_bits_, live_bits_ + 1, random_);
    const AffineRange range{random_() & low_bits(live_bits_), columns};
    expect_same<Complex>(bit(live_bits_), [&](Backend& backend, std::span<Complex> out) {
      backend.gather(live_bits_, range, out.data());
    });
    std::vector<Index> addresses(50);
    for (Index& address : addresses) address = random_() & low_bits(live_bits_);
    expect_same<Complex>(addresses.size(), [&](Backend& backend, std::span<Complex> out) {
      backend.read(addresses, out);
    });
  }

  void compare_sums() {
    const Vectors columns =
        Subspace(random_basis(live_bits_ - between(0, 6), live_bits_, random_)).reduced_rows();
    const AffineRange range{random_() & low_bits(live_bits_), columns};
    const Index kept = random_() & random_() & low_bits(columns.size());
    expect_same<double>(bit(std::popcount(kept)), [&](Backend& backend, std::span<double> out) {
      backend.marginal(range, kept, out);
    });
    std::vector<Correlation> correlations(20);
    for (Correlation& each : correlations) {
      each = {random_() & low_bits(live_bits_), random_() & (low_bits(live_bits_) | kNegated)};
    }
    expect_same<double>(correlations.size(), [&](Backend& backend, std::span<double> out) {
      backend.correlate(live_bits_, correlations, out, {});
    });
  }

 private:
  template <class Number, class Ask>
  void expect_same(std::size_t count, Ask ask) {
    std::vector<Number> actual(count);
    std::vector<Number> expected(count);
    ask(*sharded_, actual);
    ask(*whole_, expected);
    double error = 0;
    for (std::size_t i = 0; i < count; ++i) error += std::norm(actual[i] - expected[i]);
    EXPECT_LT(error, 1e-24);
  }

  Engine engine_;
  std::unique_ptr<Backend> sharded_;
  std::unique_ptr<Backend> whole_;
  std::mt19937_64 random_;
  int live_bits_ = 0;
};

// In the smaller ones a shard is one tile, or there are more ranks than shards.
constexpr std::array<std::pair<int, int>, 5> kRanksAndQubits{
    {{2, 11}, {8, 12}, {8, 14}, {2, 17}, {4, 17}}};

TEST(ShardedBackend, FollowsRandomPassesAsTheStateGrowsAndShrinks) {
  for (const auto& [ranks, qubits] : kRanksAndQubits) {
    on_thread_ranks(ranks, [&, most = qubits](const std::shared_ptr<World>& world) {
      Twins twins(world, most, most);
      twins.run(twins.between(twins.tile_bits(), most));
      for (int round = 0; round < 8; ++round) {
        SCOPED_TRACE(testing::Message() << most << " qubits, round " << round);
        if (round % 2 == 1) twins.resize(twins.between(twins.tile_bits(), most));
        twins.run(round % 3 == 0 ? most : twins.between(twins.live_bits(), most));
        twins.compare_amplitudes();
        if (round % 4 == 0) twins.compare_sums();
      }
    });
  }
}

TEST(ShardedBackend, TakesTheLayoutOfAnother) {
  on_thread_ranks(8, [](const std::shared_ptr<World>& world) {
    Twins first(world, 14, 1);
    Twins second(world, 14, 2);
    for (int round = 0; round < 4; ++round) {
      first.run(14);
      second.run(14);
      distributed::Layout wanted = first.sharded().layout(14);
      for (int turn = 0; turn < 2; ++turn) {
        second.sharded().match(wanted);
        EXPECT_TRUE(std::ranges::equal(second.sharded().layout(14).rank, wanted.rank));
        EXPECT_TRUE(std::ranges::equal(second.sharded().layout(14).place, wanted.place));
        second.compare_amplitudes();
        std::ranges::reverse(wanted.rank);
      }
    }
  });
}

}  // namespace
}  // namespace qstride::test
