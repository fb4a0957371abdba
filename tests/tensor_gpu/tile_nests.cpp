#include "tests/tensor_gpu/tile_nests.h"

#include <algorithm>
#include <sstream>

namespace qstride::test::tiles {
namespace {

Type random_type(Random& random) { return static_cast<Type>(below(random, 6)); }

Input random_input(Random& random) {
  Input input{random_type(random)};
  const int operators = is_complex(input.type) ? static_cast<int>(Unary::kLog) + 1
                                               : static_cast<int>(tensor::kUnaryNames.size());
  if (below(random, 2) == 0) input.op = static_cast<Unary>(below(random, operators));
  return input;
}

Binary random_binary(Random& random, bool complex) {
  return static_cast<Binary>(below(random, complex ? 2 : 4));
}

void deal_axes(Random& random, std::int64_t most, const std::vector<Axes*>& lists) {
  const int favourite = below(random, static_cast<int>(lists.size()));
  for (const Axis& axis : random_axes(random, most)) {
    const int list =
        below(random, 2) == 0 ? favourite : below(random, static_cast<int>(lists.size()));
    lists[list]->push_back(axis);
  }
}

void share_strides_with_c(const std::vector<Axes*>& lists) {
  for (Axes* axes : lists) {
    for (Axis& axis : *axes) axis.strides[kC] = axis.strides[kD];
  }
}

// Gives a job that has its extents all the rest.
ContractJob completed(Random& random, ContractJob job) {
  job.type = random_type(random);
  job.conjugate = {below(random, 2) == 0, below(random, 2) == 0};
  if (!is_complex(job.type)) job.semiring = static_cast<Semiring>(below(random, 3));
  random_strides(random, kA, {&job.k, &job.m, &job.batch});
  random_strides(random, kB, {&job.n, &job.k, &job.batch});
  random_strides(random, kD, {&job.n, &job.m, &job.batch});
  share_strides_with_c({&job.n, &job.m, &job.batch});
  return job;
}

}  // namespace

Axes random_axes(Random& random, std::int64_t most) {
  if (below(random, 8) == 0) most >>= below(random, 18);
  const int style = below(random, 6);
  Axes axes;
  while (most >= 2) {
    const int wide = 2 + below(random, static_cast<int>(std::min<std::int64_t>(most - 1, 1 << 20)));
    const std::array<int, 6> extents{2,
                                     2 + below(random, 4),
                                     2 + below(random, 40),
                                     8 * (1 + below(random, 12)),
                                     2 + below(random, 1100),
                                     wide};
    const std::int64_t extent =
        extents[style == 0 || below(random, 3) != 0 ? style : below(random, 6)];
    axes.push_back({std::min(extent, most)});
    most /= axes.back().extent;
  }
  return axes;
}

void random_strides(Random& random, int operand, const std::vector<Axes*>& lists) {
  std::vector<Axis*> axes;
  for (Axes* list : lists) {
    for (Axis& axis : *list) axes.push_back(&axis);
  }
  if (below(random, 4) != 0) std::ranges::shuffle(axes, random);
  const bool view = below(random, 4) == 0;
  std::int64_t stride = view && below(random, 3) == 0 ? 2 : 1;
  for (Axis* axis : axes) {
    const int twist = view ? below(random, 6) : -1;
    if (twist == 0 && operand != kD) continue;
    axis->strides[operand] = twist == 1 ? -stride : stride;
    stride = stride * axis->extent + (twist == 2 ? 1 + below(random, 8) : 0);
  }
}

MapJob random_map(Random& random, std::int64_t most) {
  MapJob job{.axes = random_axes(random, most), .inputs = {}, .output = random_type(random)};
  bool complex = false;
  for (int i = 0, count = 1 + below(random, 3); i < count; ++i) {
    const Input input = job.inputs.emplace_back(random_input(random));
    complex |= is_complex(result_type(input.op, input.type));
    if (i > 0) job.joins[i - 1] = random_binary(random, complex);
    random_strides(random, i, {&job.axes});
  }
  if (complex) job.output = complex_type(job.output);
  random_strides(random, kD, {&job.axes});
  return job;
}

ReduceJob random_reduction(Random& random, std::int64_t most) {
  ReduceJob job;
  job.input = random_input(random);
  job.fold = random_binary(random, is_complex(result_type(job.input.op, job.input.type)));
  deal_axes(random, most, {&job.kept, &job.folded});
  random_strides(random, kA, {&job.kept, &job.folded});
  random_strides(random, kD, {&job.kept});
  share_strides_with_c({&job.kept});
  return job;
}

ContractJob random_contraction(Random& random, std::int64_t most) {
  ContractJob job;
  deal_axes(random, most, {&job.batch, &job.m, &job.n, &job.k});
  return completed(random, job);
}

ContractJob random_product(Random& random, const std::array<std::int64_t, 4>& most) {
  return completed(random, {random_axes(random, most[0]), random_axes(random, most[1]),
                            random_axes(random, most[2]), random_axes(random, most[3])});
}

MapJob three_layouts() {
  constexpr std::int64_t kI = 149;
  constexpr std::int64_t kJ = 37;
  constexpr std::int64_t kK = 21;
  return {.axes = {{kI, {1, kJ * kK, kK, kJ}},
                   {kJ, {kI, 1, kI * kK, 1}},
                   {kK, {kI * kJ, kJ, 1, kI * kJ}}},
          .inputs = std::vector<Input>(3, {Type::kComplex128}),
          .output = Type::kComplex128};
}

Axes kept_axes(const ContractJob& job) {
  Axes axes = job.batch;
  axes.insert(axes.end(), job.m.begin(), job.m.end());
  axes.insert(axes.end(), job.n.begin(), job.n.end());
  return axes;
}

std::string describe(const Axes& kept, const Axes& folded) {
  std::ostringstream text;
  for (const Axes* axes : {&kept, &folded}) {
    text << (axes == &kept ? "kept" : ", folded");
    for (const auto& [extent, strides] : *axes) {
      text << ' ' << extent << ':';
      for (int i = kA; i <= kD; ++i) text << (i == kA ? "" : ",") << strides[i];
    }
  }
  return text.str();
}

std::array<std::int64_t, 2> reach(const Axes& kept, const Axes& folded, int operand) {
  std::array<std::int64_t, 2> ends{};
  for (const Axes* axes : {&kept, &folded}) {
    for (const auto& [extent, strides] : *axes) {
      ends[strides[operand] > 0 ? 1 : 0] += (extent - 1) * strides[operand];
    }
  }
  return ends;
}

}  // namespace qstride::test::tiles
