#include "simulator/tensor/network.h"

#include <algorithm>
#include <cstdlib>

#include "gates/errors.h"
#include "simulator/tensor/layout.h"

namespace qstride::tensor {
namespace {

// How many axes "..." stands for in a tensor of this rank.
int ellipsis_rank(const Modes& labels, std::size_t rank, const std::string& name) {
  const auto dots = std::ranges::count(labels, kEllipsis);
  const std::size_t named = labels.size() - dots;
  if (dots == 0 ? named != rank : named > rank) {
    throw InputError(name + " has " + std::to_string(rank) + " modes, but the equation names " +
                     std::to_string(named));
  }
  return static_cast<int>(rank - named);
}

Modes expand_ellipsis(const Modes& labels, int rank, const std::string& name) {
  if (std::ranges::count(labels, kEllipsis) > 1) {
    throw InputError("the equation gives " + name + " more than one \"...\"");
  }
  Modes result;
  result.reserve(labels.size() + rank);
  for (const int label : labels) {
    if (label < kEllipsis) {
      throw InputError(name + " has the mode " + std::to_string(label) +
                       ", but modes are numbered from 0 up");
    }
    if (label != kEllipsis) result.push_back(label);
    for (int axis = -rank; label == kEllipsis && axis < 0; ++axis) result.push_back(axis);
  }
  return result;
}

std::string utf8(int code) {
  if (code < 0x80) return {static_cast<char>(code)};
  const int more = code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3);
  std::string text{static_cast<char>(0xff80 >> more | code >> 6 * more)};
  for (int i = more; i-- > 0;) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3f));
  return text;
}

}  // namespace

bool Term::has(int mode) const { return std::ranges::find(legs, mode, &Leg::mode) != legs.end(); }

std::int64_t Term::stride(int mode) const {
  const auto leg = std::ranges::find(legs, mode, &Leg::mode);
  return leg == legs.end() ? 0 : leg->stride;
}

Modes Term::modes() const {
  Modes result(legs.size());
  std::ranges::transform(legs, result.begin(), &Leg::mode);
  return result;
}

Term make_term(int slot, const Layout& layout, const Modes& modes) {
  Term term{slot, layout.type};
  term.legs.reserve(modes.size());
  for (std::size_t axis = 0; axis < modes.size(); ++axis) {
    if (layout.extents[axis] == 1) continue;
    const auto leg = std::ranges::find(term.legs, modes[axis], &Leg::mode);
    if (leg == term.legs.end()) {
      term.legs.push_back({modes[axis], layout.strides[axis]});
    } else {
      leg->stride += layout.strides[axis];
    }
  }
  std::ranges::sort(term.legs, {},
                    [](const Leg& leg) { return std::pair(-std::abs(leg.stride), leg.mode); });
  return term;
}

std::string operand_name(std::size_t input) { return "operand " + std::to_string(input); }

Network::Network(const Equation& equation, const Operands& operands, OutputRule rule)
    : lettered_(equation.lettered) {
  const std::size_t count = operands.inputs.size();
  if (count != equation.inputs.size()) {
    throw InputError("the equation is for " + std::to_string(equation.inputs.size()) +
                     " operands, but the call has " + std::to_string(count));
  }
  if (count == 0) throw InputError("the call has no operand, but needs at least one");

  std::vector<Modes> modes;
  Modes all;
  int dots = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string operand = operand_name(i);
    layouts.push_back(checked_layout(operands.inputs[i], operand));
    const int own = ellipsis_rank(equation.inputs[i], layouts[i].extents.size(), operand);
    dots = std::max(dots, own);
    modes.push_back(expand_ellipsis(equation.inputs[i], own, operand));
    all.insert(all.end(), modes[i].begin(), modes[i].end());
  }
  std::ranges::sort(all);
  std::ranges::unique_copy(all, std::back_inserter(labels_));

  extents.assign(labels_.size(), 1);
  std::vector<std::size_t> source(labels_.size());
  for (std::size_t i = 0; i < count; ++i) {
    const Extents& own = layouts[i].extents;
    for (int& label : modes[i]) label = find(label);
    for (std::size_t axis = 0; axis < own.size(); ++axis) {
      const int mode = modes[i][axis];
      const auto refuse = [&](std::int64_t other, std::size_t where) {
        throw InputError(name(mode) + " has the extent " + std::to_string(other) + " in " +
                         operand_name(where) + ", but " + std::to_string(own[axis]) + " in " +
                         operand_name(i));
      };
      const std::int64_t first = own[std::ranges::find(modes[i], mode) - modes[i].begin()];
      if (first != own[axis]) refuse(first, i);
      if (own[axis] == 1) continue;
      if (extents[mode] != 1 && extents[mode] != own[axis]) refuse(extents[mode], source[mode]);
      extents[mode] = own[axis];
      source[mode] = i;
    }
    inputs.push_back(make_term(static_cast<int>(i), layouts[i], modes[i]));
  }

  Modes written = equation.output.value_or(Modes{kEllipsis});
  for (const int label : labels_) {
    if (equation.output || label < 0) continue;
    const bool summed =
        std::ranges::upper_bound(all, label) - std::ranges::lower_bound(all, label) > 1;
    if (rule != OutputRule::kSums || !summed) written.push_back(label);
  }
  if (operands.output && rule == OutputRule::kBroadcasts) {
    dots = std::max(dots, ellipsis_rank(written, operands.output->extents.size(), "the output"));
  }
  name_output(expand_ellipsis(written, dots, "the output"), operands.output, rule);
}

// The labels of the inputs are sorted. Those that only the output has follow them, and are never
// looked up.
int Network::find(int label) const {
  const auto found = std::ranges::lower_bound(labels_, label);
  return found != labels_.end() && *found == label ? static_cast<int>(found - labels_.begin())
                                                   : kNone;
}

void Network::name_output(const Modes& labels, const std::optional<Layout>& layout,
                          OutputRule rule) {
  if (labels.size() > kMaxModes) checked_layout({.extents = Extents(labels.size())}, "the output");
  if (layout) ellipsis_rank(Modes(labels.size()), layout->extents.size(), "the output");
  const bool grows = layout && rule == OutputRule::kBroadcasts;
  const int known = static_cast<int>(labels_.size());
  for (const int label : labels) output.push_back(find(label));
  for (std::size_t axis = 0; axis < labels.size(); ++axis) {
    int& mode = output[axis];
    if (mode == kNone) {
      mode = static_cast<int>(labels_.size());
      labels_.push_back(labels[axis]);
      extents.push_back(1);
      if (!grows) throw InputError(name(mode) + " is in the output, but in no operand");
    }
    if (std::ranges::count(labels, labels[axis]) > 1) {
      throw InputError(name(mode) + " is repeated in the output, where a mode may stand only once");
    }
    if (grows && extents[mode] == 1) extents[mode] = layout->extents[axis];
    if (layout && layout->extents[axis] != extents[mode]) {
      throw InputError(name(mode) + " has the extent " + std::to_string(extents[mode]) +
                       " in the operands, but " + std::to_string(layout->extents[axis]) +
                       " in the output");
    }
  }
  for (int mode = 0; mode < known && rule != OutputRule::kSums; ++mode) {
    if (std::ranges::find(output, mode) == output.end()) {
      throw InputError(name(mode) + " is missing from the output; reduce and contract can sum it");
    }
  }
}

std::string Network::name(int mode) const {
  const int label = labels_[mode];
  if (label < 0) return "axis " + std::to_string(label) + " of \"...\"";
  return lettered_ ? "mode '" + utf8(label) + "'" : "mode " + std::to_string(label);
}

}  // namespace qstride::tensor
