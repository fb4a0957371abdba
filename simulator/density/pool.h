// The memory of a run's density matrices.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "simulator/engine.h"
#include "simulator/statevector.h"

namespace qstride::density {

using Matrix = std::unique_ptr<Statevector>;

// Lends matrices, no more at once than a number that it settles when the second is asked about.
class Pool {
 public:
  // It lends fewer than `most` if memory is short, and leaves room for `reserved` more.
  Pool(Matrix first, std::size_t most, std::size_t reserved = 0);

  // How many more it will lend. One is out.
  std::size_t available();

  Matrix take();                             // |0...0><0...0|, not yet written.
  Matrix take(const InitialState* initial);  // The same if it is null.
  Matrix copy(const Statevector& original);

  // Null stands for one that the borrower keeps.
  void give_back(Matrix matrix);

 private:
  Engine engine_;
  std::size_t most_;
  std::size_t reserved_;
  bool settled_ = false;
  std::size_t lent_ = 0;
  std::vector<Matrix> spare_;
};

// into += other. Either may be rearranged.
void add_to(Statevector& into, Statevector& other, int threads);

}  // namespace qstride::density
