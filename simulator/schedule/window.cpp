#include "simulator/schedule/window.h"

#include <algorithm>
#include <utility>

namespace qstride::schedule {
namespace {

bool any_flips(std::span<const Index> directions, Parity parity) {
  return flips(directions, parity) != 0;
}

bool any_flips(std::span<const Index> directions, std::span<const Parity> parities) {
  return std::ranges::any_of(parities, [&](Parity p) { return any_flips(directions, p); });
}

}  // namespace

void Window::add(Operation&& operation) {
  if (const Phase* phase = std::get_if<Phase>(&operation)) {
    add(*phase);
  } else {
    add(std::get<Update>(std::move(operation)));
  }
}

void Window::add(const Phase& phase) {
  // No node has come between an unclaimed term and one of the same parity.
  const auto is_twin = [&](int term) {
    const Phase& other = terms_[term].phase;
    return other.parity == phase.parity && !other.turn.is_symbolic();
  };
  const auto twin =
      phase.turn.is_symbolic() ? unclaimed_.end() : std::ranges::find_if(unclaimed_, is_twin);
  if (twin != unclaimed_.end()) {
    Complex& factor = terms_[*twin].phase.factor;
    factor = times(factor, phase.factor);
    if (negligible(factor - 1.0)) {
      finish_term(*twin);
      unclaimed_.erase(twin);
    }
    return;
  }
  const std::size_t begin = lists_.size();
  NodeSet ancestors;
  for (int other = node_count(); (other = ancestors.last_missing_below(other)) >= 0;) {
    const Node& earlier = nodes_[other];
    if ((earlier.moved & phase.parity) != 0 &&
        any_flips(earlier.update.directions(), phase.parity)) {
      lists_.push_back(other);
      ancestors |= earlier.ancestors;
    }
  }
  unclaimed_.push_back(term_count());
  terms_.push_back({phase, {begin, lists_.size()}, node_count()});
  ++pending_terms_;
}

void Window::add(Update&& update) {
  Node node;
  node.update = std::move(update);
  numbers_ += node.update.count_numbers();
  const auto directions = node.update.directions();
  for (const Index direction : directions) node.moved |= direction;
  for (const Parity parity : node.update.parities()) node.watched |= parity;

  node.nodes.begin = lists_.size();
  const auto follow = [&](int other) {
    if (node.ancestors.contains(other)) return;
    lists_.push_back(other);
    node.ancestors |= nodes_[other].ancestors;
  };
  needed_.clear();
  const auto need = [&](int term) {
    const Term& earlier = terms_[term];
    if ((node.moved & earlier.phase.parity) == 0 || !any_flips(directions, earlier.phase.parity)) {
      return false;
    }
    needed_.push_back(term);
    for (std::size_t i = earlier.nodes.begin; i < earlier.nodes.end; ++i) follow(lists_[i]);
    return true;
  };
  std::erase_if(unclaimed_, need);
  const std::size_t claimed = needed_.size();

  // What precedes an ancestor needs no look, which leaves only the nodes that could run beside.
  for (int other = node_count(); (other = node.ancestors.last_missing_below(other)) >= 0;) {
    const Node& earlier = nodes_[other];
    if (((node.moved & earlier.watched) != 0 && any_flips(directions, earlier.update.parities())) ||
        ((earlier.moved & node.watched) != 0 &&
         any_flips(earlier.update.directions(), node.update.parities()))) {
      follow(other);
    } else {
      for (std::size_t i = earlier.claimed.begin; i < earlier.claimed.end; ++i) need(lists_[i]);
    }
  }
  node.nodes.end = lists_.size();
  node.terms = store(needed_);
  node.claimed = {node.terms.begin, node.terms.begin + claimed};
  node.ancestors.insert(node_count());
  pending_.insert(node_count());
  nodes_.push_back(std::move(node));
}

Window::Range Window::store(std::span<const int> items) {
  lists_.insert(lists_.end(), items.begin(), items.end());
  return {lists_.size() - items.size(), lists_.size()};
}

bool Window::half_done() const {
  return node_count() - pending_.size() >= capacity_ / 2 ||
         term_count() - pending_terms_ >= kMaxTerms / 4 || pending_.size() == 0;
}

void Window::forget_done() {
  std::vector<Operation> rest;
  int node = 0;
  const auto keep_nodes_below = [&](int end) {
    for (; node < end; ++node) {
      if (pending_.contains(node)) rest.emplace_back(std::move(nodes_[node].update));
    }
  };
  for (const Term& term : terms_) {
    keep_nodes_below(term.nodes_earlier);
    if (term.pending) rest.emplace_back(term.phase);
  }
  keep_nodes_below(node_count());
  nodes_.clear();
  terms_.clear();
  lists_.clear();
  unclaimed_.clear();
  pending_ = {};
  pending_terms_ = 0;
  numbers_ = 0;
  for (Operation& operation : rest) add(std::move(operation));
}

std::vector<int> Window::pending_nodes() const {
  std::vector<int> nodes;
  nodes.reserve(nodes_.size());
  for (int node = 0; node < node_count(); ++node) {
    if (pending_.contains(node)) nodes.push_back(node);
  }
  return nodes;
}

void Window::finish_term(int term) {
  terms_[term].pending = false;
  --pending_terms_;
}

}  // namespace qstride::schedule
