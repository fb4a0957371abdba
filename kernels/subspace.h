// Gaussian elimination over GF(2), on directions or on parities.
#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include "kernels/bits.h"

namespace qstride::kernels {

// The span of the vectors added so far.
class Subspace {
 public:
  Subspace() = default;
  explicit Subspace(std::span<const Index> vectors) {
    for (const Index vector : vectors) add(vector);
  }

  int dimension() const { return rows_.size(); }

  // A basis in which no row holds the highest bit of an earlier one.
  const Vectors& rows() const { return rows_; }

  // What is left of `vector` after the rows are taken out: zero if it lies in the span.
  Index reduce(Index vector) const {
    for (const Index row : rows_) vector = std::min(vector, vector ^ row);
    return vector;
  }

  bool contains(Index vector) const { return reduce(vector) == 0; }

  // Whether the span grew.
  bool add(Index vector) {
    vector = reduce(vector);
    if (vector != 0) rows_.push_back(vector);
    return vector != 0;
  }

  // Forgets the rows that were added after the span had this dimension.
  void shrink_to(int dimension) { rows_.truncate(dimension); }

  // The one basis whose rows ascend, with the highest bit of each set in no other.
  Vectors reduced_rows() const {
    Vectors rows = rows_;
    std::ranges::sort(rows);
    for (int i = 0; i < rows.size(); ++i) {
      for (int j = i + 1; j < rows.size(); ++j) rows[j] = std::min(rows[j], rows[j] ^ rows[i]);
    }
    return rows;
  }

 private:
  Vectors rows_;
};

// A list of independent vectors that can express others in terms of itself.
class Basis {
 public:
  struct Expansion {
    Index selection = 0;  // vector == combine(vectors(), selection) ^ remainder
    Index remainder = 0;
  };

  Basis() = default;
  explicit Basis(std::span<const Index> vectors) {
    for (const Index vector : vectors) add(vector);
  }

  int size() const { return vectors_.size(); }
  const Vectors& vectors() const { return vectors_; }

  Expansion expand(Index vector) const {
    Index selection = 0;
    for (int i = 0; i < rows_.size(); ++i) {
      const Index hit = (vector ^ rows_[i]) < vector ? ~Index{0} : 0;
      vector ^= rows_[i] & hit;
      selection ^= selections_[i] & hit;
    }
    return {selection, vector};
  }

  // Appends `vector` unless the basis spans it already, and returns the selection that gives it.
  Index add(Index vector) {
    const auto [selection, remainder] = expand(vector);
    if (remainder == 0) return selection;
    const Index own = bit(size());
    vectors_.push_back(vector);
    rows_.push_back(remainder);
    selections_.push_back(selection | own);
    return own;
  }

 private:
  Vectors vectors_;
  Vectors rows_;
  Vectors selections_;  // Of vectors_, for each of rows_.
};

inline Vectors unit_vectors(int count) {
  Vectors vectors;
  for (int position = 0; position < count; ++position) vectors.push_back(bit(position));
  return vectors;
}

// Narrows the basis `directions` to the part of its span along which `parity` is constant.
// Returns the direction that was taken out, or zero if none flips the parity.
inline Index keep_constant(Vectors& directions, Parity parity) {
  Index removed = 0;
  int kept = 0;
  for (const Index direction : directions) {
    if (!flips(parity, direction)) {
      directions[kept++] = direction;
    } else if (removed == 0) {
      removed = direction;
    } else {
      directions[kept++] = direction ^ removed;
    }
  }
  directions.truncate(kept);
  return removed;
}

// The same parity as a function of i, where the index is origin ^ combine(columns, i).
inline Parity pull_back(Parity parity, std::span<const Index> columns, Index origin = 0) {
  return flips(columns, parity) | (value_at(parity, origin) ? kNegated : 0);
}

}  // namespace qstride::kernels
