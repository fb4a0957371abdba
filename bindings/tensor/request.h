// The arguments of a call of qstride.tensor, parsed.
#pragma once

#include <pybind11/pybind11.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "simulator/tensor/operations.h"

namespace qstride::python {

namespace py = pybind11;

enum class Operation : std::uint8_t { kContract, kPermute, kReduce, kElementwise };

inline constexpr std::array kOperationNames{"contract", "permute", "reduce", "elementwise"};

// What a plan depends on, beside the layouts.
struct Request {
  Operation operation = Operation::kContract;
  // The modes are named by one of these three, or else by none, which means all axes.
  std::optional<std::string> text{};
  std::optional<tensor::Equation> numbered{};
  std::optional<tensor::Modes> axes{};
  tensor::ContractOptions contract{};
  tensor::ElementwiseOptions operators{};  // The first of each serves permute and reduce.
  std::optional<tensor::Type> type{};

  tensor::Plan plan(const tensor::Operands& operands) const;
};

// What may change from call to call. The handles are borrowed, and null if not given.
struct Arguments {
  std::vector<py::handle> operands;
  py::handle c;
  py::handle out;
  tensor::Scales scales;
  int threads = 0;
};

// Which keywords a function takes.
enum class Entry : std::uint8_t { kCall, kPlanning, kPlannedCall };

// Parses the equation and the operands.
void parse_positional(const py::args& args, Request& request, Arguments& arguments);

// For kPlannedCall, `request` is only read.
void parse_keywords(const py::kwargs& keywords, Entry entry, Request& request,
                    Arguments& arguments);

}  // namespace qstride::python
