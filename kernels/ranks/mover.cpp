#include "kernels/ranks/mover.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <map>
#include <utility>

namespace qstride::kernels::ranks {
namespace {

// Pieces flow through a ring of slots: loaded, traded, stored. Each step takes them in order.
class StagedMover final : public Mover {
 public:
  StagedMover(Link& link, std::unique_ptr<Staging> staging)
      : link_(link), staging_(std::move(staging)), ring_(staging_->slots()) {}

  void add(std::byte* memory, std::span<const Swap> swaps) override {
    std::vector<Swap> pieces = cut_into_pieces(link_.rank(), swaps, staging_->piece_bytes());
    std::function<bool()> ready = staging_->fence();
    added_ += pieces.size();
    ends_.push_back(added_);
    if (!pieces.empty()) waiting_.push_back({memory, std::move(pieces), std::move(ready)});
  }

  std::size_t advance() override {
    while (loaded_ - finished_ < ring_.size() && !waiting_.empty() && waiting_.front().ready()) {
      load_next();
    }
    for (; sent_ < loaded_ && staging_->idle(slot(sent_)); ++sent_) {
      Flight& flight = ring_[slot(sent_)];
      const std::size_t bytes = flight.piece.size();
      std::byte* const in =
          flight.shift != 0 ? flight.piece.data() + flight.shift : staging_->inbox(slot(sent_));
      flight.trade =
          link_.trade(flight.peer, staging_->channel(), {flight.out, bytes}, {in, bytes});
    }
    for (; stored_ < sent_ && ring_[slot(stored_)].trade->done(); ++stored_) {
      const Flight& flight = ring_[slot(stored_)];
      if (flight.shift == 0) staging_->store(slot(stored_), flight.piece);
    }
    while (finished_ < stored_ && staging_->idle(slot(finished_))) ++finished_;
    while (!ends_.empty() && ends_.front() <= finished_) ends_.pop_front();
    return ends_.size();
  }

 private:
  struct List {
    std::byte* memory;
    std::vector<Swap> pieces;
    std::function<bool()> ready;
    std::size_t next = 0;
  };

  struct Flight {
    int peer = 0;
    std::span<std::byte> piece;
    std::size_t shift = 0;
    const std::byte* out = nullptr;
    std::unique_ptr<Link::Trade> trade;
  };

  std::size_t slot(std::size_t piece) const { return piece % ring_.size(); }

  void load_next() {
    List& list = waiting_.front();
    const Swap& next = list.pieces[list.next++];
    const std::span piece(list.memory + next.offset, next.bytes);
    ring_[slot(loaded_)] = {next.peer, piece, next.shift, staging_->load(slot(loaded_), piece),
                            nullptr};
    ++loaded_;
    if (list.next == list.pieces.size()) waiting_.pop_front();
  }

  Link& link_;
  std::unique_ptr<Staging> staging_;
  std::vector<Flight> ring_;
  std::deque<List> waiting_;
  std::deque<std::size_t> ends_;  // Of the unfinished lists. All of these count pieces.
  std::size_t added_ = 0;
  std::size_t loaded_ = 0;
  std::size_t sent_ = 0;
  std::size_t stored_ = 0;
  std::size_t finished_ = 0;
};

// A piece is sent from where it lies. What arrives is still in the cache when it is stored.
class HostStaging final : public Staging {
 public:
  Channel channel() const override { return Channel::kHostMemory; }
  std::size_t slots() const override { return kSlots; }
  std::size_t piece_bytes() const override { return kPieceBytes; }
  std::function<bool()> fence() override {
    return [] { return true; };
  }
  const std::byte* load(std::size_t /*slot*/, std::span<const std::byte> piece) override {
    return piece.data();
  }
  std::byte* inbox(std::size_t slot) override { return inboxes_[slot].bytes.data(); }
  void store(std::size_t slot, std::span<std::byte> piece) override {
    std::memcpy(piece.data(), inbox(slot), piece.size());
  }
  bool idle(std::size_t /*slot*/) override { return true; }

 private:
  static constexpr std::size_t kSlots = 4;
  static constexpr std::size_t kPieceBytes = std::size_t{256} << 10;

  // Aligned as the pieces are, which copies them fastest.
  struct alignas(4096) Inbox {
    std::array<std::byte, kPieceBytes> bytes;
  };

  std::vector<Inbox> inboxes_ = std::vector<Inbox>(kSlots);
};

}  // namespace

std::vector<Swap> cut_into_pieces(int rank, std::span<const Swap> swaps, std::size_t most) {
  std::map<int, std::vector<Swap>> by_distance;
  std::size_t count = 0;
  for (const Swap& swap : swaps) {
    std::vector<Swap>& of_peer = by_distance[rank ^ swap.peer];
    for (std::size_t done = 0; done < swap.bytes; done += most, ++count) {
      of_peer.push_back(
          {swap.peer, swap.offset + done, std::min(most, swap.bytes - done), swap.shift});
    }
  }
  std::vector<Swap> pieces;
  pieces.reserve(count);
  for (std::size_t round = 0; pieces.size() < count; ++round) {
    for (const auto& [distance, of_peer] : by_distance) {
      if (round < of_peer.size()) pieces.push_back(of_peer[round]);
    }
  }
  return pieces;
}

std::unique_ptr<Mover> make_mover(Link& link, std::unique_ptr<Staging> staging) {
  return std::make_unique<StagedMover>(link, std::move(staging));
}

std::unique_ptr<Mover> make_host_mover(Link& link) {
  return make_mover(link, std::make_unique<HostStaging>());
}

}  // namespace qstride::kernels::ranks
