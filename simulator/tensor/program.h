// What a plan holds: kernels, and the tensors that each reads and writes.
//
// Tensors are numbered by slot: the inputs, C if there is one, the output, then the temporaries.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/tensor/jobs.h"
#include "simulator/tensor/layout.h"
#include "simulator/tensor/network.h"
#include "simulator/tensor/plan.h"

namespace qstride::tensor {

// One of the caller's tensors.
struct Argument {
  std::string name;
  Layout layout;
  Reach reach;
  bool may_be_output = false;  // Whether at the output's address it is so element for element.
};

// It is allocated for the first step that uses it, and freed after the last.
struct Temporary {
  std::size_t bytes = 0;
  std::optional<double> constant{};  // What it holds at first.
  std::size_t last_step = 0;
};

// Some steps depend on whether a run reads C.
enum class When { kAlways, kWithC, kWithoutC };

struct Step {
  kernels::tensor::Kernel kernel;
  std::array<int, 3> inputs{kNone, kNone, kNone};
  std::array<int, 3> scales{kNone, kNone, kNone};  // As Term::scale.
  int output = kNone;
  double neutral = 1;  // In place of a scale that is not given.
  When when = When::kAlways;
};

struct Program {
  std::vector<Argument> arguments;
  std::vector<Temporary> temporaries;
  std::vector<Step> steps;
  bool has_c = false;
  double zero = 0;  // The beta at which C is not read.
  int scales = 0;   // How many of alpha, beta and gamma have a term.
  Path path;
  Cost cost;
};

}  // namespace qstride::tensor
