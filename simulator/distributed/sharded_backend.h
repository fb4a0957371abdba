// A back end for a whole state, of which this rank holds a shard. Every rank makes the same calls
// and gets the same answers, so nothing above it knows of ranks. Amplitudes are exchanged when a
// pass or a correlation would leave the shard.
#pragma once

#include <memory>
#include <vector>

#include "kernels/backend.h"
#include "simulator/distributed/router.h"
#include "simulator/engine.h"
#include "simulator/ranks/world.h"

namespace qstride::distributed {

// Throws InputError.
[[noreturn]] void refuse_raw_memory();

// It has one row.
class ShardedBackend final : public Backend {
 public:
  // `engine` is sharded, and `local` has room for its shard.
  ShardedBackend(const Engine& engine, std::unique_ptr<Backend> local);

  void use_rows(std::size_t rows) override;
  void run(const Pass& pass, const Coefficients& coefficients, const Poll& poll) override;
  void run_probed(const Pass& pass, const Coefficients& coefficients, std::span<const Probe> probes,
                  std::span<double> sums, const Poll& poll) override;
  void wait(const Poll& poll) override { local_->wait(poll); }
  void clear(int from_bits, int to_bits) override;
  void copy_row(std::size_t /*to*/, const void* /*from*/, int /*live_bits*/) override {
    refuse_raw_memory();
  }
  void* data() override { refuse_raw_memory(); }

  void read(std::span<const Index> addresses, std::span<Complex> out) override;
  void gather(int live_bits, const AffineRange& range, void* out) override;
  void gather_on_device(int live_bits, const AffineRange& range, void* out) override;
  void marginal(const AffineRange& range, Index kept, std::span<double> out) override;
  void correlate(int live_bits, std::span<const Correlation> correlations, std::span<double> out,
                 const kernels::Poll& poll) override;
  std::size_t directions_in_call(int live_bits) const override;
  void sample(std::size_t row, int live_bits, std::uint64_t seed, std::span<const Parity> outcome,
              std::span<std::uint64_t> out) override;

  // The layout of the live addresses, and the memory of this rank's places.
  const Layout& layout(int live_bits);
  Backend& local() { return *local_; }
  void* shard() { return local_->data(); }

  // For a shard that the caller writes, before the call or, if it is the layout that these limits
  // give, after it.
  void adopt(const Layout& layout);

  // Moves the amplitudes to the places that they have in another state of the same engine.
  void match(const Layout& other);

  // Makes all of some live directions local, if a shard has room for them.
  bool try_bring(int live_bits, std::span<const Index> directions);

  bool holds_copy() const { return shard_number() != rank_; }

  // This rank's number among those that hold different shards.
  Index shard_number() const { return rank_ & low_bits(router_.layout().rank.size()); }

 private:
  int place_bits() const { return router_.layout().place.size(); }
  Pass share_of(const Pass& pass, int live_bits) const;
  void make(std::span<const Move> moves, const Poll& poll = {});
  void exchange(const Exchange& move, int part_bits, const Poll& poll,
                const std::function<void(Index)>& arrived);
  void add_up(std::span<double> values);

  Engine engine_;
  World& world_;
  Index rank_;
  Router router_;
  std::unique_ptr<Backend> local_;
};

}  // namespace qstride::distributed
