// The part of ShardedBackend that reads. Each rank answers for its shard, and the answers are
// summed.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "kernels/cpu/pages.h"
#include "simulator/distributed/sharded_backend.h"
#include "simulator/readout.h"

namespace qstride::distributed {
namespace {

// One exchange can serve all the directions of a call, which is worth more than a timely poll.
constexpr std::size_t kFewestDirectionsInCall = 256;

}  // namespace

void ShardedBackend::read(std::span<const Index> addresses, std::span<Complex> out) {
  std::vector<Index> places;
  std::vector<std::size_t> slots;
  for (std::size_t slot = 0; slot < addresses.size(); ++slot) {
    const Index located = router_.layout().locate(addresses[slot]);
    if (located >> place_bits() != rank_) continue;
    places.push_back(located & low_bits(place_bits()));
    slots.push_back(slot);
  }
  std::vector<Complex> own(places.size());
  local_->read(places, own);
  std::ranges::fill(out, 0.0);
  for (std::size_t i = 0; i < own.size(); ++i) out[slots[i]] = own[i];
  world_.sum(out);
}

// What lies on another rank is past the live places here, and reads as zero. So each word is
// written by one rank, and a sum of integers keeps its bits.
void ShardedBackend::gather(int live_bits, const AffineRange& range, void* out) {
  const Layout& now = layout(live_bits);
  Vectors columns;
  for (const Index column : range.columns) columns.push_back(now.locate(column));
  const Index origin = now.locate(range.origin) ^ shard_number() << place_bits();
  Subspace reached;
  for (const Index column : columns) reached.add(column >> place_bits());
  const std::size_t bytes = amplitude_bytes(engine_.precision()) << columns.size();
  kernels::cpu::claim_pages({static_cast<std::byte*>(out), bytes}, engine_.threads());
  if (holds_copy() || !reached.contains(origin >> place_bits())) {
    std::memset(out, 0, bytes);
  } else {
    local_->gather(place_bits(), {origin, columns}, out);
  }
  world_.sum(std::span(static_cast<std::uint64_t*>(out), bytes / sizeof(std::uint64_t)));
}

void ShardedBackend::gather_on_device(int live_bits, const AffineRange& range, void* out) {
  if (engine_.device() == Device::kCpu) return gather(live_bits, range, out);
  const int bits = static_cast<int>(range.columns.size());
  std::vector<std::byte> on_host(amplitude_bytes(engine_.precision()) << bits);
  gather(live_bits, range, on_host.data());
  copy_amplitudes(engine_, out, engine_, on_host.data(), bits);
}

void ShardedBackend::marginal(const AffineRange& range, Index kept, std::span<double> out) {
  std::ranges::fill(out, 0.0);
  if (const std::optional<OwnItems> own = own_items(range, router_.layout(), rank_)) {
    Vectors outcome;
    for (Index rest = kept; rest != 0; rest &= rest - 1) outcome.push_back(rest & -rest);
    const Basis places(own->places);
    const Vectors steps = Subspace(own->places).reduced_rows();
    Vectors effects;
    for (const Index step : steps) {
      effects.push_back(flips(outcome, combine(own->items, places.expand(step).selection)));
    }
    sum_by_outcome(*local_, {own->origin, steps}, {flips(outcome, own->first), effects}, out);
  }
  add_up(out);
}

std::size_t ShardedBackend::directions_in_call(int live_bits) const {
  const int bits = live_bits - engine_.limits().split_bits(live_bits);
  return std::max(local_->directions_in_call(bits), kFewestDirectionsInCall);
}

// Those that are local go first. Each exchange then brings in as many directions as a shard holds.
void ShardedBackend::correlate(int live_bits, std::span<const Correlation> correlations,
                               std::span<double> out, const Poll& poll) {
  const Layout& now = layout(live_bits);
  std::vector<std::size_t> waiting(correlations.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  while (true) {
    const LocalView view = router_.view();
    std::vector<Correlation> local;
    std::vector<std::size_t> slots;
    std::vector<Index> leaving;
    std::erase_if(waiting, [&](std::size_t slot) {
      const auto [direction, sign] = correlations[slot];
      if (flips(now.rank, direction) != 0) {
        leaving.push_back(direction);
        return false;
      }
      local.push_back({now.locate(direction), view.parity(sign)});
      slots.push_back(slot);
      return true;
    });
    std::vector<double> sums(local.size());
    // How far the other ranks and the later exchanges are is not known.
    const auto waits = [&](double /*share*/) {
      if (poll) poll(0);
    };
    if (!local.empty()) local_->correlate(place_bits(), local, sums, waits);
    for (std::size_t i = 0; i < sums.size(); ++i) out[slots[i]] = sums[i];
    if (leaving.empty()) break;
    router_.bring(leaving);
    make(router_.take_moves());
  }
  add_up(out);
}

// Each shot draws a rank by its weight, and each rank draws the shots that fall to it.
void ShardedBackend::sample(std::size_t /*row*/, int live_bits, std::uint64_t seed,
                            std::span<const Parity> outcome, std::span<std::uint64_t> out) {
  layout(live_bits);
  double weight = 0;
  if (const Correlation norm; !holds_copy())
    local_->correlate(place_bits(), {&norm, 1}, {&weight, 1}, {});
  std::vector<double> ends = world_.all_gather_one(weight);
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  const double start = rank_ == 0 ? 0 : ends[rank_ - 1];
  const double highest = std::nextafter(ends.back(), 0.0);
  std::vector<std::size_t> shots;
  for (std::size_t shot = 0; shot < out.size(); ++shot) {
    const double target = std::min(uniform(seed, shot) * ends.back(), highest);
    if (start <= target && target < ends[rank_]) shots.push_back(shot);
  }

  const LocalView view = router_.view();
  Vectors local;
  for (const Parity parity : outcome) local.push_back(view.parity(parity));
  std::vector<std::uint64_t> drawn(shots.size());
  if (!shots.empty()) local_->sample(0, place_bits(), scramble(seed) + rank_ + 1, local, drawn);
  std::ranges::fill(out, 0);
  for (std::size_t i = 0; i < shots.size(); ++i) out[shots[i]] = drawn[i];
  world_.sum(out);
}

}  // namespace qstride::distributed
