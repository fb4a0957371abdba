// The part of ShardedBackend that changes amplitudes, or moves them.
#include "simulator/distributed/sharded_backend.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "gates/errors.h"
#include "simulator/distributed/chunk.h"

namespace qstride::distributed {
namespace {

// Bounds the memory of a list of swaps.
constexpr int kSwapsInChunkBits = 14;

// The host packs runs that are shorter than a good message, in chunks that stay in its cache.
constexpr int kShortestMessageBytesBits = 16;
constexpr int kPackedChunkBytesBits = 18;

}  // namespace

void refuse_raw_memory() {
  throw InputError(
      "this state is sharded over ranks, so it has no raw pointer or DLPack array; copy it to the "
      "host with numpy(), save it to a file, or set ranks to 'independent'");
}

ShardedBackend::ShardedBackend(const Engine& engine, std::unique_ptr<Backend> local)
    : engine_(engine),
      world_(*engine.world()),
      rank_(world_.rank()),
      router_(engine.limits(), engine.precision(), engine.device() == Device::kGpu, rank_),
      local_(std::move(local)) {}

void ShardedBackend::use_rows(std::size_t rows) {
  if (rows != 1) throw std::logic_error("a sharded state has one row");
}

Pass ShardedBackend::share_of(const Pass& pass, int live_bits) const {
  Pass local = localise(pass, router_.layout(), router_.view(), place_bits());
  local.live_bits = live_bits;
  return local;
}

void ShardedBackend::run(const Pass& pass, const Coefficients& coefficients, const Poll& poll) {
  const int live_bits = router_.prepare(pass);
  const std::vector<Move> moves = router_.take_moves();
  const auto* last = moves.empty() ? nullptr : std::get_if<Exchange>(&moves.back());
  if (last == nullptr || live_bits < place_bits()) {
    make(moves, poll);
    return local_->run(share_of(pass, live_bits), coefficients, poll);
  }
  make(std::span(moves).first(moves.size() - 1), poll);

  // The highest bits of a place number the parts, if neither the exchange nor a tile changes them.
  Index changed = last->pivots();
  for (const Index column : pass.tile) changed |= router_.layout().locate(column);
  const int part_bits = std::min(kPartBits, live_bits - static_cast<int>(std::bit_width(changed)));
  const int bits = live_bits - part_bits;
  const LocalView view = router_.view();
  exchange(*last, part_bits, poll, [&](Index part) {
    const Poll within_part = [&](double share) {
      world_.advance();
      if (poll) poll(std::ldexp(static_cast<double>(part) + share, -part_bits));
    };
    local_->run(localise(pass, router_.layout(), view, bits, part << bits), coefficients,
                within_part);
  });
}

void ShardedBackend::run_probed(const Pass& pass, const Coefficients& coefficients,
                                std::span<const Probe> probes, std::span<double> sums,
                                const Poll& poll) {
  const int live_bits = router_.prepare(pass);
  make(router_.take_moves(), poll);
  const LocalView view = router_.view();
  std::vector<Probe> local(probes.begin(), probes.end());
  for (Probe& probe : local) {
    const auto [direction, sign] = probe.correlation;
    probe.correlation = {router_.layout().locate(direction), view.parity(sign)};
  }
  Pass share = share_of(pass, live_bits);
  share.needed = needed_tiles(pass, share, router_.layout(), rank_);
  if (pass.needed && !share.needed) {
    std::ranges::fill(sums, 0.0);
  } else {
    local_->run_probed(share, coefficients, local, sums, poll);
  }
  add_up(sums);
}

void ShardedBackend::clear(int from_bits, int to_bits) {
  if (from_bits >= to_bits) return;
  router_.shrink(from_bits);
  router_.grow(to_bits);
  make(router_.take_moves());
}

const Layout& ShardedBackend::layout(int live_bits) {
  router_.shrink(live_bits);
  make(router_.take_moves());
  return router_.layout();
}

void ShardedBackend::adopt(const Layout& layout) {
  router_.adopt(layout);
  make(router_.take_moves());
}

void ShardedBackend::match(const Layout& other) {
  router_.shrink(other.live_bits());
  router_.match(other);
  make(router_.take_moves());
}

bool ShardedBackend::try_bring(int live_bits, std::span<const Index> directions) {
  router_.shrink(live_bits);
  if (!router_.is_local(directions) && std::ssize(directions) <= place_bits()) {
    router_.bring(directions);
  }
  make(router_.take_moves());
  return router_.is_local(directions);
}

void ShardedBackend::make(std::span<const Move> moves, const Poll& poll) {
  const Poll waiting = [&](double /*share*/) {
    if (poll) poll(0);
  };
  for (const Move& move : moves) {
    if (const auto* pass = std::get_if<Pass>(&move)) {
      local_->run(*pass, {}, waiting);
    } else if (const auto* trade = std::get_if<Exchange>(&move)) {
      exchange(*trade, 0, waiting, [](Index /*part*/) {});
    } else if (const auto* zeros = std::get_if<Clear>(&move)) {
      local_->clear(zeros->from_bits, zeros->to_bits);
    } else {
      const Copy& copy = std::get<Copy>(move);
      const auto at = [&](Index place) {
        return static_cast<std::byte*>(shard()) + place * amplitude_bytes(engine_.precision());
      };
      copy_amplitudes(engine_, at(copy.to), engine_, at(copy.from), copy.bits);
    }
  }
}

// A transfer waits for the passes before it. So each chunk starts before the last one's pass does.
void ShardedBackend::exchange(const Exchange& move, int part_bits, const Poll& poll,
                              const std::function<void(Index)>& arrived) {
  const std::size_t bytes = amplitude_bytes(engine_.precision());
  const int run_bytes_bits = move.run_bits() + std::countr_zero(bytes);
  const bool packs = engine_.device() == Device::kCpu && run_bytes_bits < kShortestMessageBytesBits;
  // Each peer gets 2^chunk_bits runs of a chunk.
  const int chunk_bits =
      std::clamp(packs ? kPackedChunkBytesBits - run_bytes_bits - move.tells.size() / 2
                       : kSwapsInChunkBits - move.tells.size(),
                 0, move.count_bits() - part_bits);
  const Index chunks = bit(move.count_bits() - chunk_bits);
  std::array<Chunk, 2> under_way;
  const auto start = [&](Index chunk) {
    under_way[chunk % 2].start(world_, engine_.device(), static_cast<std::byte*>(shard()),
                               move.swaps(rank_, chunk << chunk_bits, bit(chunk_bits), bytes),
                               packs ? low_bits(move.tells.size()) : 0);
  };
  const Index chunks_in_part = chunks >> part_bits;
  start(0);
  for (Index chunk = 0; chunk < chunks; ++chunk) {
    if (chunk + 1 < chunks) start(chunk + 1);
    const Index part = chunk / chunks_in_part;
    const Poll waiting = [&](double /*share*/) {
      if (poll) poll(std::ldexp(static_cast<double>(part), -part_bits));
    };
    waiting(0);
    under_way[chunk % 2].finish(waiting);
    if ((chunk + 1) % chunks_in_part == 0) arrived(part);
  }
}

void ShardedBackend::add_up(std::span<double> values) {
  if (holds_copy()) std::ranges::fill(values, 0.0);
  world_.sum(values);
}

}  // namespace qstride::distributed
