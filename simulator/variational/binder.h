// Works out the coefficients of planned passes for rows of parameter values, and runs them.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "simulator/statevector.h"
#include "simulator/variational/lanes.h"
#include "simulator/variational/plan.h"

namespace qstride::variational {

// The rows from `first` on. Row `first + r` of the values is row r of a back end.
struct RowRange {
  std::size_t first = 0;
  std::size_t count = 1;
};

// One thread at a time may use it.
class Binder {
 public:
  // Both outlive it. It shares the rows of a pass among so many threads, or all if that is 0.
  Binder(const Angles& angles, const ParameterRows& rows, int threads)
      : angles_(angles), rows_(rows), threads_(threads) {}

  // Valid until the next call. For several rows they are made as a back end takes them.
  const kernels::Coefficients& bind(const PlannedPass& planned, RowRange range);

  // Starts all passes on the first rows of a state, and gives it the plan's map.
  void run(const Plan& plan, RowRange range, Statevector& state, const kernels::Poll& poll);

 private:
  struct alignas(64) Scratch {
    std::vector<ComplexLanes> product;
    std::vector<Complex> values;
  };

  void make_rows(const PlannedPass& planned, RowRange range,
                 const kernels::Coefficients::TakeRow& take);
  void write(const PlannedPass& planned, RowRange range, std::vector<ComplexLanes>& product,
             std::vector<Complex>& out) const;

  const Angles& angles_;
  const ParameterRows& rows_;
  int threads_;
  std::vector<Scratch> scratch_{1};  // For each thread.
  kernels::Coefficients bound_;
};

}  // namespace qstride::variational
