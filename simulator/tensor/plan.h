// A tensor operation that has been checked and prepared for given layouts, to run many times.
#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "simulator/tensor/view.h"

namespace qstride::tensor {

using Scalar = std::complex<double>;

// One that is not given leaves its term as it is: it is 1, or 0 in max-plus and min-plus.
struct Scales {
  std::optional<Scalar> alpha{};
  std::optional<Scalar> beta{};
  std::optional<Scalar> gamma{};
};

// The order of a contraction, as numpy.einsum_path gives it: each step takes the tensors at two
// positions out of the list of operands, and appends their product.
using Path = std::vector<std::array<int, 2>>;

struct Cost {
  double multiply_adds = 0;         // Those of the path's steps.
  std::size_t workspace_bytes = 0;  // The most that intermediates hold at once.
};

struct Program;

// Copies share their contents. Any number of threads may run a plan at once.
class Plan {
 public:
  explicit Plan(std::shared_ptr<const Program> program) : program_(std::move(program)) {}

  const Layout& output() const;  // With its strides.
  const Path& path() const;
  Cost cost() const;

  // Takes the address of each input, and then that of C if the plan has one. Throws InputError if
  // the output overlaps one of them. It may be C, or an input of permute or elementwise, element
  // for element.
  void run(std::span<const void* const> inputs, void* output, const Scales& scales = {},
           const Execution& execution = {}) const;
  void run(std::initializer_list<const void*> inputs, void* output, const Scales& scales = {},
           const Execution& execution = {}) const {
    run(std::span(inputs.begin(), inputs.size()), output, scales, execution);
  }

 private:
  std::shared_ptr<const Program> program_;
};

}  // namespace qstride::tensor
