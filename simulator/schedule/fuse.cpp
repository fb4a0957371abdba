#include "simulator/schedule/fuse.h"

#include <algorithm>

namespace qstride::schedule {

void Fuser::write_nodes(std::vector<int> nodes) {
  NodeSet later = window_.pending();
  for (const int node : nodes) later.erase(node);
  for (int term = 0; term < window_.term_count(); ++term) {
    if (window_.term_pending(term) && !any_in(window_.nodes_before_term(term), later)) {
      terms_.push_back(term);
    }
  }
  while (!nodes.empty()) {
    if (!write_block(nodes)) write_alone(nodes[0]);
    std::erase_if(nodes, [&](int node) { return !window_.pending().contains(node); });
  }
}

void Fuser::write_loose_phases() {
  for (const int term : terms_) {
    if (window_.term_pending(term)) contents_.leading.push_back(take(term));
  }
  write_leading();
}

const Phase* Fuser::take(int term) {
  window_.finish_term(term);
  return &window_.phase(term);
}

bool Fuser::write_block(std::vector<int>& nodes) {
  BlockSpace space(limits_, positions_.tile());
  members_ = {};
  const auto sweep = [&](auto wanted) {
    for (const int node : nodes) {
      if (window_.pending().contains(node) &&
          !any_in(window_.nodes_before(node), window_.pending()) &&
          wanted(window_.update(node).directions())) {
        admit(node, space);
      }
    }
  };
  if (effort_.block_beam > 0) {
    const Subspace best(
        search_.best_directions(window_, nodes, {limits_.block_width, effort_.block_beam}));
    sweep([&](std::span<const Index> directions) {
      return std::ranges::all_of(directions, [&](Index d) { return best.contains(d); });
    });
  }
  sweep([](std::span<const Index>) { return true; });
  if (contents_.factors.empty()) return false;
  close(space);
  return true;
}

// A phase that follows a member must go into the matrix; any other can precede the whole block.
bool Fuser::admit(int node, BlockSpace& space) {
  const Update& update = window_.update(node);
  if (!space.has_room_for(update.directions())) return false;
  const auto inner = [&](int term) { return any_in(window_.nodes_before_term(term), members_); };
  parities_.assign(update.parities().begin(), update.parities().end());
  for (const int term : window_.terms_before(node)) {
    if (window_.term_pending(term) && inner(term)) parities_.push_back(window_.phase(term).parity);
  }
  const int selectors = contents_.factors.empty() ? limits_.selectors : effort_.selectors;
  if (!space.try_add(update.directions(), parities_, selectors)) return false;
  for (const int term : window_.terms_before(node)) {
    if (!window_.term_pending(term)) continue;
    if (inner(term)) {
      contents_.factors.push_back({.phase = take(term)});
    } else {
      contents_.leading.push_back(take(term));
    }
  }
  contents_.factors.push_back({.update = &update});
  members_.insert(node);
  window_.finish_node(node);
  return true;
}

// A phase is free in the matrix if the block reads its parity anyway.
void Fuser::close(BlockSpace& space) {
  if (effort_.phases_as_selectors) {
    parities_.clear();
    for (const Phase* phase : contents_.leading) parities_.push_back(phase->parity);
    space.try_add({}, parities_, effort_.selectors);
  }
  std::erase_if(contents_.leading, [&](const Phase* phase) {
    if (!space.reads(phase->parity)) return false;
    contents_.factors.insert(contents_.factors.begin(), {.phase = phase});
    return true;
  });
  std::erase_if(terms_, [&](int term) {
    if (window_.term_pending(term) && space.reads(window_.phase(term).parity) &&
        !any_in(window_.nodes_before_term(term), window_.pending())) {
      contents_.factors.push_back({.phase = take(term)});
    }
    return !window_.term_pending(term);
  });
  writer_.write_block(space.axes(), contents_);
  contents_.leading.clear();
  contents_.factors.clear();
}

void Fuser::write_alone(int node) {
  for (const int term : window_.terms_before(node)) {
    if (window_.term_pending(term)) contents_.leading.push_back(take(term));
  }
  write_leading();
  writer_.write_alone(window_.update(node));
  window_.finish_node(node);
}

void Fuser::write_leading() {
  if (contents_.leading.empty()) return;
  writer_.write_block(BlockSpace(limits_, positions_.tile()).axes(), contents_);
  contents_.leading.clear();
}

}  // namespace qstride::schedule
