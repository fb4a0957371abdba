#include "simulator/variational/binder.h"

#include <algorithm>
#include <array>
#include <variant>

#include "kernels/cpu/team.h"
#include "kernels/wide_vectors.h"

namespace qstride::variational {
namespace {

using kernels::bit;
using kernels::Index;
using kernels::value_at;
using schedule::Recipe;
using schedule::Rotation;

// The lines of a recipe while it is multiplied up, each of `length` vectors.
struct Lines {
  ComplexLanes* data;
  Index count;
  Index length;

  ComplexLanes* operator[](Index line) const { return data + line * length; }
};

template <bool kImaginary>
void rotate(const Lines& lines, const Rotation& rotation, const ComplexLanes& turn) {
  const auto mixed = [&](const ComplexLanes& own, const Lanes& sine, const ComplexLanes& other) {
    if constexpr (kImaginary) {
      return ComplexLanes{turn.re * own.re - sine * other.im, turn.re * own.im + sine * other.re};
    }
    return ComplexLanes{turn.re * own.re + sine * other.re, turn.re * own.im + sine * other.im};
  };
  const std::array<ComplexLanes, 2> signed_turns{{turn, {turn.re, -turn.im}}};
  const Index all_guards = kernels::low_bits(static_cast<int>(rotation.guards.size()));
  for (Index line = 0; line < lines.count; ++line) {
    const Index partner = line ^ rotation.direction;
    if (partner < line || value_at(rotation.guards, line) != all_guards) continue;
    const Lanes here = signed_turns[value_at(rotation.sign, line)].im;
    ComplexLanes* const low = lines[line];
    if (partner == line) {
      for (Index i = 0; i < lines.length; ++i) low[i] = mixed(low[i], here, low[i]);
      continue;
    }
    const Lanes there = kImaginary ? here : -here;  // G is anti-Hermitian.
    ComplexLanes* const high = lines[partner];
    for (Index i = 0; i < lines.length; ++i) {
      const ComplexLanes first = low[i];
      low[i] = mixed(first, here, high[i]);
      high[i] = mixed(high[i], there, first);
    }
  }
}

ComplexLanes scaled(Complex factor, const ComplexLanes& z) {
  return {factor.real() * z.re - factor.imag() * z.im, factor.real() * z.im + factor.imag() * z.re};
}

void multiply(const Lines& lines, const schedule::Phase& phase) {
  for (Index line = 0; line < lines.count; ++line) {
    if (!value_at(phase.parity, line)) continue;
    for (ComplexLanes& z : std::span(lines[line], lines.length)) z = scaled(phase.factor, z);
  }
}

void multiply(const Lines& lines, const schedule::Update& update, std::span<ComplexLanes> column) {
  const Index size = bit(update.width);
  const Index choices = kernels::low_bits(update.selector_count) << update.width;
  const Index guards = bit(static_cast<int>(update.parities().size())) - choices - size;
  std::array<Index, bit(kernels::kMaxFusedWidth)> steps{};
  for (Index j = 0; j < size; ++j) steps[j] = kernels::combine(update.directions(), j);
  for (Index first = 0; first < lines.count; ++first) {
    const Index values = value_at(update.parities(), first);
    if ((values & ~choices) != guards) continue;
    for (Index i = 0; i < lines.length; ++i) {
      for (Index j = 0; j < size; ++j) column[j] = lines[first ^ steps[j]][i];
      const Complex* weight = &update.matrices[(values & choices) * size];
      for (Index row = 0; row < size; ++row) {
        ComplexLanes sum = scaled(*weight++, column[0]);
        for (Index j = 1; j < size; ++j) {
          const ComplexLanes term = scaled(*weight++, column[j]);
          sum = {sum.re + term.re, sum.im + term.im};
        }
        lines[first ^ steps[row]][i] = sum;
      }
    }
  }
}

// The lanes are rows of the batch. A lone row fills them with the columns of its matrices instead,
// which gives the same bits. `out` has the start of every row.
QSTRIDE_WIDE_VECTORS void follow(const Recipe& recipe, const Angles& angles,
                                 const ParameterRows& rows, RowRange range, ComplexLanes* scratch,
                                 Complex* out, std::size_t row_stride) {
  const bool by_columns = range.count == 1 && recipe.columns() >= kLanes;
  const Lines lines{scratch, recipe.lines(), recipe.columns() / (by_columns ? kLanes : 1)};
  const Index vectors = lines.count * lines.length;
  for (Index i = 0; i < vectors; ++i) {
    if (by_columns) {
      const Complex* z = out + i * kLanes;
      scratch[i] = {Lanes{z[0].real(), z[1].real(), z[2].real(), z[3].real()},
                    Lanes{z[0].imag(), z[1].imag(), z[2].imag(), z[3].imag()}};
    } else {
      scratch[i] = {out[i].real() - Lanes{}, out[i].imag() - Lanes{}};
    }
  }
  for (const Recipe::Factor& factor : recipe.factors) {
    if (const auto* rotation = std::get_if<Rotation>(&factor)) {
      const double first = angles.value(rotation->turn.symbol, rows, range.first);
      const auto in_lane = [&](std::size_t lane) {
        return lane < range.count ? angles.value(rotation->turn.symbol, rows, range.first + lane)
                                  : first;
      };
      const ComplexLanes turn =
          cis(rotation->turn.rate * Lanes{first, in_lane(1), in_lane(2), in_lane(3)});
      if (rotation->imaginary) {
        rotate<true>(lines, *rotation, turn);
      } else {
        rotate<false>(lines, *rotation, turn);
      }
    } else if (const auto* phase = std::get_if<schedule::Phase>(&factor)) {
      multiply(lines, *phase);
    } else {
      multiply(lines, std::get<schedule::Update>(factor),
               {scratch + vectors, bit(kernels::kMaxFusedWidth)});
    }
  }
  const Index step = by_columns ? kLanes : 1;
  for (std::size_t lane = 0; lane < (by_columns ? kLanes : range.count); ++lane) {
    Complex* const to = out + lane * (by_columns ? 1 : row_stride);
    for (Index i = 0; i < vectors; ++i) to[i * step] = {scratch[i].re[lane], scratch[i].im[lane]};
  }
}

}  // namespace

// For at most kLanes rows.
void Binder::write(const PlannedPass& planned, RowRange range, std::vector<ComplexLanes>& product,
                   std::vector<Complex>& out) const {
  const std::vector<Complex>& start = planned.start.values;
  out.clear();
  for (std::size_t row = 0; row < range.count; ++row) {
    out.insert(out.end(), start.begin(), start.end());
  }
  for (const Recipe& recipe : planned.recipes) {
    const Index room = recipe.lines() * recipe.columns() + bit(kernels::kMaxFusedWidth);
    if (product.size() < room) product.resize(room);
    follow(recipe, angles_, rows_, range, product.data(), &out[recipe.offset], start.size());
  }
}

void Binder::make_rows(const PlannedPass& planned, RowRange range,
                       const kernels::Coefficients::TakeRow& take) {
  constexpr Index kAmplitudesPerNumber = 16;  // That a pass gets through in the same time.
  const std::size_t stride = planned.start.values.size();
  const Index tasks = (range.count + kLanes - 1) / kLanes;
  const int workers =
      kernels::cpu::Team(threads_).workers_for(tasks, range.count * stride * kAmplitudesPerNumber);
  if (std::ssize(scratch_) < workers) scratch_.resize(workers);
  kernels::cpu::Team::run(workers, tasks, [&](Index task, int worker) {
    const std::size_t first = task * kLanes;
    const std::size_t count = std::min<std::size_t>(kLanes, range.count - first);
    auto& [product, values] = scratch_[worker];
    write(planned, {range.first + first, count}, product, values);
    for (std::size_t row = 0; row < count; ++row) take(first + row, &values[row * stride]);
  });
}

const kernels::Coefficients& Binder::bind(const PlannedPass& planned, RowRange range) {
  if (planned.recipes.empty()) return planned.start;
  if (range.count == 1) {
    bound_.row_stride = 0;
    bound_.make_rows = nullptr;
    write(planned, range, scratch_[0].product, bound_.values);
  } else {
    bound_.row_stride = planned.start.values.size();
    bound_.make_rows = [this, &planned, range](const kernels::Coefficients::TakeRow& take) {
      make_rows(planned, range, take);
    };
  }
  return bound_;
}

void Binder::run(const Plan& plan, RowRange range, Statevector& state, const kernels::Poll& poll) {
  double done = 0;
  const kernels::Poll within_pass = [&](double share) {
    if (poll) poll((done + share) / static_cast<double>(plan.passes.size()));
  };
  state.backend->use_rows(range.count);
  for (const PlannedPass& planned : plan.passes) {
    within_pass(0);
    state.backend->run(planned.pass, bind(planned, range), within_pass);
    ++done;
  }
  state.map = plan.map;
}

}  // namespace qstride::variational
