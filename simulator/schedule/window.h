// The next stretch of a lowered circuit, as a graph of what must precede what. Two operations
// commute unless a direction of one flips a parity of the other. Planning looks no further than
// the window, which keeps its time linear in the number of gates.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "simulator/schedule/node_set.h"
#include "simulator/schedule/operation.h"

namespace qstride::schedule {

// Updates are the graph's nodes, numbered in an order in which they can run. Phases, or terms,
// cost a tile nothing: they only pass on the order between nodes, and run when a node needs them.
class Window {
 public:
  explicit Window(int capacity) : capacity_(capacity) {}

  bool has_room() const {
    return node_count() < capacity_ && term_count() < kMaxTerms && numbers_ < kMaxNumbers;
  }
  void add(Operation&& operation);

  // Whether enough is done that forgetting it is worth the work.
  bool half_done() const;
  void forget_done();

  // Whether terms take so much room that some must run before a node needs them.
  bool crowded() const { return pending_terms_ > kMaxTerms / 2; }

  int node_count() const { return static_cast<int>(nodes_.size()); }
  const Update& update(int node) const { return nodes_[node].update; }
  std::span<const int> nodes_before(int node) const { return list(nodes_[node].nodes); }
  // Those that no earlier node is sure to have needed.
  std::span<const int> terms_before(int node) const { return list(nodes_[node].terms); }
  const NodeSet& pending() const { return pending_; }
  std::vector<int> pending_nodes() const;
  void finish_node(int node) { pending_.erase(node); }

  int term_count() const { return static_cast<int>(terms_.size()); }
  const Phase& phase(int term) const { return terms_[term].phase; }
  std::span<const int> nodes_before_term(int term) const { return list(terms_[term].nodes); }
  bool term_pending(int term) const { return terms_[term].pending; }
  int pending_terms() const { return pending_terms_; }
  void finish_term(int term);

 private:
  static constexpr int kMaxTerms = 2048;
  static constexpr std::size_t kMaxNumbers = 1 << 21;  // Of matrices: 32 MiB.

  struct Range {
    std::size_t begin = 0;
    std::size_t end = 0;
  };
  struct Node {
    Update update;
    Range nodes;
    Range terms;
    Range claimed;       // The terms that it is the first to need.
    Index moved = 0;     // The OR of its directions,
    Parity watched = 0;  // and of its parities.
    NodeSet ancestors;   // Itself included.
  };
  struct Term {
    Phase phase;
    Range nodes;
    int nodes_earlier = 0;
    bool pending = true;
  };

  void add(const Phase& phase);
  void add(Update&& update);
  std::span<const int> list(Range range) const {
    return std::span(lists_).subspan(range.begin, range.end - range.begin);
  }
  Range store(std::span<const int> items);

  int capacity_;
  std::vector<Node> nodes_;
  std::vector<Term> terms_;
  std::vector<int> lists_;
  std::vector<int> unclaimed_;
  std::vector<int> needed_;  // Scratch for add().
  NodeSet pending_;
  int pending_terms_ = 0;
  std::size_t numbers_ = 0;
};

inline bool any_in(std::span<const int> nodes, const NodeSet& set) {
  for (const int node : nodes) {
    if (set.contains(node)) return true;
  }
  return false;
}

}  // namespace qstride::schedule
