// Shots that have had the same outcomes so far share a branch, and branches that have taken the
// same way through the program share a batch: they are the rows of one state, and of its passes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "circuits/classical/classical.h"
#include "simulator/branch/shot.h"
#include "simulator/statevector.h"

namespace qstride::branch {

struct Branch {
  Classical classical;
  Shots shots;
};

// A place on the route.
struct Place {
  std::size_t op = 0;
  std::size_t entry = 0;       // Of the qubits of a measurement or a reset.
  std::uint64_t draws = 1;     // The random numbers that each shot has used.
  double hazard = 0;           // Of the channels that it has passed.
  std::size_t iterations = 0;  // Of all loops.
  bool scouted = false;        // Whether one shot has been sent ahead.
};

// What a row takes at a channel.
struct Jump {
  std::size_t parent = 0;  // The row that holds its state. A new row has none of its own yet.
  std::size_t outcome = 0;
  double norm = 1;  // The operator is divided by the root of this.
};

struct Batch {
  std::unique_ptr<Statevector> state;
  std::vector<Branch> rows;
  Place place;
  // Which part it was at each split. While it starts again, it has made only some of these.
  std::vector<std::size_t> way;
  std::size_t splits = 0;
  double first_due = 0;       // No shot is due before.
  std::vector<Jump> jumps{};  // Of each row, from the drawing of a channel's events to its gate.

  std::size_t rows_in_state() const;
};

// Some shots of a row that go on together.
struct Child {
  std::size_t parent = 0;
  Shots shots;
  std::size_t group = 0;  // Children of different groups go to different batches.
  std::size_t outcome = 0;
  double probability = 1;
  double others = 0;  // The probability of the other outcomes.
};

// The batches that wait their turn, within a bounded amount of memory. A batch for which there is
// no room keeps only its way. It starts again with all shots and drops the other parts at each
// split, so it arrives as it was, to the last bit: the shots do not depend on the memory.
class Backlog {
 public:
  Backlog(const Engine& engine, const Circuit& circuit, std::size_t capacity, std::size_t states,
          const InitialState* initial = nullptr);

  // Once it is empty. The shots stay where they are until it is empty again.
  void begin(std::span<const Shot> shots);

  std::size_t capacity() const { return capacity_; }  // The rows of a batch.

  bool empty() const { return waiting_.empty(); }
  Batch take();
  void recycle(Batch batch) { spare_.push_back(std::move(batch.state)); }

  // Replaces the rows of `batch` by some of the children, and makes new batches of the others.
  // `settle` is called on each of these batches, with the child of each row.
  using Settle = std::function<void(Batch&, std::span<const Child>)>;
  void split(Batch& batch, std::vector<Child> children, const Settle& settle);

 private:
  std::unique_ptr<Statevector> find_state();
  void start(Batch& batch);
  void fork(const Batch& batch, std::size_t part, std::span<Child> children, const Settle& settle);

  const Engine engine_;
  const Circuit& circuit_;
  const InitialState* initial_;
  std::span<const Shot> shots_;
  std::size_t capacity_;
  std::size_t states_left_;  // That may still be allocated.
  std::deque<Batch> waiting_;
  std::vector<std::unique_ptr<Statevector>> spare_;
};

// A backlog gets the memory of so many batches, or more if they are small.
inline constexpr double kFewStates = 8;

// How many batches of `rows` each of several backlogs may hold.
std::size_t states_for(const Engine& engine, std::size_t rows, int backlogs);

}  // namespace qstride::branch
