// An equation matched with its operands: modes numbered from 0, each with its extent.
#pragma once

#include <string>
#include <vector>

#include "simulator/tensor/operations.h"

namespace qstride::tensor {

struct Leg {
  int mode = 0;
  std::int64_t stride = 0;

  bool operator==(const Leg&) const = default;
};

inline constexpr int kNone = -1;

// A tensor in a program, and how a step reads it.
struct Term {
  int slot = kNone;
  Type type = Type::kFloat64;
  std::vector<Leg> legs{};  // Distinct modes, none of extent 1, by falling length of stride.
  Unary op = Unary::kIdentity;
  int scale = kNone;  // 0 for alpha, 1 for beta, 2 for gamma.

  bool has(int mode) const;
  std::int64_t stride(int mode) const;  // Zero if it lacks the mode.
  Modes modes() const;
};

// From a checked layout with a mode for each axis. Strides of one mode are added.
Term make_term(int slot, const Layout& layout, const Modes& modes);

// How the output follows from the inputs.
enum class OutputRule {
  kSums,        // It may lack modes.
  kPermutes,    // It has them all.
  kBroadcasts,  // It has them all, and a given output may have more.
};

class Network {
 public:
  // Throws InputError if the equation and the operands do not agree.
  Network(const Equation& equation, const Operands& operands, OutputRule rule);

  std::string name(int mode) const;  // As the caller wrote it.

  Extents extents;              // By mode.
  std::vector<Layout> layouts;  // Of the inputs, checked.
  std::vector<Term> inputs;
  Modes output;

 private:
  int find(int label) const;
  void name_output(const Modes& labels, const std::optional<Layout>& layout, OutputRule rule);

  std::vector<int> labels_;  // By mode. The axes of "..." are negative, and the last is -1.
  bool lettered_;
};

std::string operand_name(std::size_t input);

}  // namespace qstride::tensor
