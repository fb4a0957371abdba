// An order of items in which two ranges of addresses are both read in runs.
#pragma once

#include <span>

#include "kernels/subspace.h"

namespace qstride::kernels {

// How many directions, from the first, make a run of neighbours in order.
inline int count_leading_units(std::span<const Index> directions) {
  int count = 0;
  while (count < std::ssize(directions) && directions[count] == bit(count)) ++count;
  return count;
}

// Directions among the items, in the order of how far they move the address.
inline Vectors nearest_first(std::span<const Index> columns) {
  Basis basis;
  Vectors items;  // Of the vectors of `basis`.
  for (int j = 0; j < std::ssize(columns); ++j) {
    basis.add(columns[j]);
    if (basis.size() > items.size()) items.push_back(bit(j));
  }
  Vectors directions;
  for (const Index address : Subspace(columns).reduced_rows()) {
    directions.push_back(combine(items, basis.expand(address).selection));
  }
  return directions;
}

// Renumbers the items of two ranges alike, so that the nearest directions of each take turns. The
// columns of the first are independent.
inline void order_by_runs(Vectors& first, Vectors& second) {
  const Vectors near_in_first = nearest_first(first);
  const Vectors near_in_second = nearest_first(second);
  Basis order;
  for (int i = 0; i < near_in_first.size(); ++i) {
    order.add(near_in_first[i]);
    if (i < near_in_second.size()) order.add(near_in_second[i]);
  }
  for (Vectors* columns : {&first, &second}) {
    const Vectors before = *columns;
    for (int i = 0; i < order.size(); ++i) (*columns)[i] = combine(before, order.vectors()[i]);
  }
}

}  // namespace qstride::kernels
