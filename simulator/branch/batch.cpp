#include "simulator/branch/batch.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "kernels/errors.h"

namespace qstride::branch {
namespace {

constexpr int kMostRowBits = 11;

// A batch of small states is this many times a pass that is hardly worth planning.
constexpr int kBatchSurplusBits = 4;
constexpr int kMostBatchBits = 24;

// Waiting batches get this much memory, or that of a few large states.
constexpr double kBacklogBytes = 512 << 20;
constexpr double kFewStates = 8;

std::size_t rows_for(const Engine& engine, std::uint64_t shots) {
  const int bits = std::min(engine.limits().break_even_bits + kBatchSurplusBits, kMostBatchBits);
  return std::min(kernels::bit(std::clamp(bits - engine.address_bits(), 0, kMostRowBits)),
                  std::bit_ceil(shots));
}

std::size_t states_for(const Engine& engine, std::size_t rows) {
  const double bytes = engine.bytes_needed() * static_cast<double>(rows);
  double states = std::max(kBacklogBytes / bytes, kFewStates);
  if (states == kFewStates) {
    states = std::clamp(0.8 * static_cast<double>(engine.bytes_free()) / bytes, 1.0, states);
  }
  return static_cast<std::size_t>(states);
}

std::size_t count_shots(std::span<const Child> children) {
  return std::transform_reduce(children.begin(), children.end(), std::size_t{0}, std::plus{},
                               [](const Child& child) { return child.shots.size(); });
}

std::vector<Branch> branches_of(const Batch& batch, std::span<Child> children) {
  std::vector<Branch> rows;
  rows.reserve(children.size());
  for (Child& child : children) {
    rows.push_back({batch.rows[child.parent].classical, std::move(child.shots)});
  }
  return rows;
}

// A row's first child stays in it where it can. The others go to rows that no child needs.
void arrange(std::span<Child> children) {
  std::vector<Child> placed(children.size());
  std::vector<Child*> homeless;
  for (Child& child : children) {
    if (child.parent < placed.size() && placed[child.parent].shots.empty()) {
      placed[child.parent] = std::move(child);
    } else {
      homeless.push_back(&child);
    }
  }
  for (Child& child : placed) {
    if (!child.shots.empty()) continue;
    child = std::move(*homeless.back());
    homeless.pop_back();
  }
  std::ranges::move(placed, children.begin());
}

// Weighing a channel that is given by its matrices may take a state of its own.
bool needs_trial_state(const Circuit& circuit) {
  return std::ranges::any_of(circuit.ops(), [](const Op& op) {
    const auto* channel = std::get_if<ChannelOp>(&op);
    return channel != nullptr && !channel->channel->arguments().matrices.empty();
  });
}

}  // namespace

void copy_row(Statevector& into, std::size_t to, const Statevector& out_of, std::size_t from) {
  copy_amplitudes(into.engine, into.row(to), out_of.engine, out_of.row(from), out_of.map.live_bits);
}

Backlog::Backlog(const Engine& engine, const Circuit& circuit, std::uint64_t shots,
                 std::size_t most_states)
    : engine_(engine),
      circuit_(circuit),
      shots_(shots),
      capacity_(rows_for(engine, shots)),
      states_left_(std::min(most_states, states_for(engine, capacity_)) - 1) {
  if (states_left_ > 0 && needs_trial_state(circuit)) --states_left_;
  spare_.push_back(std::make_unique<Statevector>(engine, capacity_));
  if (shots > 0) waiting_.emplace_back();
}

// Batches with a state go first, so that one is free when a batch starts.
Batch Backlog::take() {
  Batch batch = std::move(waiting_.back());
  waiting_.pop_back();
  if (!batch.state) start(batch);
  return batch;
}

void Backlog::start(Batch& batch) {
  batch.state = find_state();
  batch.state->map = schedule::QubitMap(engine_.address_bits());
  batch.state->backend->use_rows(1);
  Shots all(shots_);
  std::iota(all.begin(), all.end(), 0);
  batch.rows.push_back({Classical(circuit_), std::move(all)});
}

std::unique_ptr<Statevector> Backlog::find_state() {
  if (!spare_.empty()) {
    std::unique_ptr<Statevector> state = std::move(spare_.back());
    spare_.pop_back();
    return state;
  }
  if (states_left_ == 0) return nullptr;
  --states_left_;
  try {
    return std::make_unique<Statevector>(engine_, capacity_);
  } catch (const ResourceError&) {
    states_left_ = 0;  // Someone else has taken memory since the start.
    return nullptr;
  }
}

void Backlog::fork(const Batch& batch, std::size_t part, std::span<Child> children,
                   const Settle& settle) {
  Batch forked{find_state(), {}, {}, batch.way};
  forked.way.push_back(part);
  if (!forked.state) {
    waiting_.push_front(std::move(forked));
    return;
  }
  arrange(children);
  forked.splits = forked.way.size();
  forked.state->map = batch.state->map;
  forked.state->backend->use_rows(children.size());
  for (std::size_t row = 0; row < children.size(); ++row) {
    copy_row(*forked.state, row, *batch.state, children[row].parent);
  }
  forked.rows = branches_of(batch, children);
  forked.place = batch.place;
  settle(forked, children);
  waiting_.push_back(std::move(forked));
}

void Backlog::split(Batch& batch, std::vector<Child> children, const Settle& settle) {
  std::ranges::stable_sort(children, {}, &Child::group);
  std::vector<std::span<Child>> parts;
  for (std::span<Child> rest = children; !rest.empty(); rest = rest.subspan(parts.back().size())) {
    const auto end = std::ranges::upper_bound(rest, rest[0].group, {}, &Child::group);
    parts.push_back(rest.first(std::min<std::size_t>(end - rest.begin(), capacity_)));
  }
  // Going on with the fewest shots keeps the waiting batches to about the logarithm of them.
  std::ranges::stable_sort(parts, std::greater{}, count_shots);
  if (parts.size() > 1 && batch.splits == batch.way.size()) {
    for (std::size_t part = 0; part + 1 < parts.size(); ++part)
      fork(batch, part, parts[part], settle);
    batch.way.push_back(parts.size() - 1);
  }
  const std::span<Child> own = parts[parts.size() > 1 ? batch.way[batch.splits++] : 0];
  arrange(own);
  for (std::size_t row = 0; row < own.size(); ++row) {
    if (own[row].parent != row) copy_row(*batch.state, row, *batch.state, own[row].parent);
  }
  batch.state->backend->use_rows(own.size());
  batch.rows = branches_of(batch, own);
  settle(batch, own);
}

}  // namespace qstride::branch
