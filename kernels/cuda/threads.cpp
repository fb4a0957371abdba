#include "kernels/cuda/threads.h"

#include <limits>
#include <utility>

#include "kernels/random.h"

namespace qstride::kernels::cuda {
namespace {

// Follows which banks the first lanes of a warp reach.
class Banks {
 public:
  Banks(const Geometry& geometry, const Swizzle& swizzle)
      : swizzle_(swizzle), wanted_(geometry.bank_bits()) {}

  // Makes `direction` the next lane bit if it leads to banks that are not reached yet.
  bool add(Index direction) { return reached_.add(combine(swizzle_, direction) & kBankBytes); }

  bool complete() const { return reached_.dimension() == wanted_; }

 private:
  static constexpr Index kBankBytes = 127;

  const Swizzle& swizzle_;
  int wanted_;
  Subspace reached_;
};

// Two of a step's directions that can be the first lane bits.
std::optional<std::pair<int, int>> spread_pair(const Geometry& geometry, const Swizzle& swizzle,
                                               const Step& step) {
  for (int b = 1; b < step.width(); ++b) {
    for (int a = 0; a < b; ++a) {
      Banks banks(geometry, swizzle);
      if (banks.add(step.directions[a]) && banks.add(step.directions[b])) return {{a, b}};
    }
  }
  return std::nullopt;
}

int count_conflicts(const Geometry& geometry, const Swizzle& swizzle, const Pass& pass) {
  int conflicts = 0;
  Banks store(geometry, swizzle);
  for (int lane = 0; lane < geometry.bank_bits() && !pass.source.empty(); ++lane) {
    if (!store.add(flips(pass.source, bit(geometry.vector_bits() + lane)))) ++conflicts;
  }
  for (const Step& step : pass.steps) {
    if (step.width() == geometry.tensor_width() && !spread_pair(geometry, swizzle, step)) {
      ++conflicts;
    }
  }
  return conflicts;
}

// Moves directions from `pool` to `threads` until that has `count`, first those that reach new
// banks. Adding a register's direction to one changes its bank but not the cells covered.
void fill_threads(Vectors& threads, int count, Vectors& pool, std::span<const Index> registers,
                  Banks banks) {
  for (const Index direction : threads) banks.add(direction);
  for (int i = 0; i < pool.size() && threads.size() < count && !banks.complete();) {
    if (banks.add(pool[i])) {
      threads.push_back(pool.take(i));
    } else {
      ++i;
    }
  }
  for (const Index other : registers) {
    if (threads.size() < count && banks.add(pool[0] ^ other)) {
      threads.push_back(pool.take(0) ^ other);
    }
  }
  while (threads.size() < count) threads.push_back(pool.take(0));
}

// Narrows `directions` to those along which a choice is constant, and appends the rest to `others`.
void split(Vectors& directions, const Choice& choice, Vectors& others) {
  for (const Parity selector : choice.selectors) {
    if (const Index removed = keep_constant(directions, selector)) others.push_back(removed);
  }
}

std::optional<Assignment> assign_tensor(const Geometry& geometry, const Swizzle& swizzle,
                                        const Step& step, Vectors between_columns) {
  Vectors warps;
  split(between_columns, step.matrix, warps);
  if (warps.size() > geometry.warp_bits()) return std::nullopt;

  Assignment result;
  result.kind = StepKind::kTensor;
  const int loops = geometry.register_bits() - (step.width() - 2);
  Vectors pool;
  for (std::size_t table = 0; table < step.tables.size(); ++table) {
    Vectors narrowed = between_columns;
    Vectors removed;
    split(narrowed, step.tables[table], removed);
    if (narrowed.size() < loops) continue;
    between_columns = narrowed;
    pool.append(removed);
    result.steady_tables |= 1U << table;
  }
  while (between_columns.size() > loops) pool.push_back(between_columns.take(0));

  const auto [a, b] = spread_pair(geometry, swizzle, step).value_or(std::pair{0, 1});
  result.registers.push_back(between_columns[0]);
  for (int i = 0; i < step.width(); ++i) {
    if (i == a || i == b) continue;
    result.registers.push_back(step.directions[i]);
    result.places.push_back(bit(i));
  }
  result.registers.append(std::span(between_columns).subspan(1));
  for (const int i : {a, b}) {
    result.threads.push_back(step.directions[i]);
    result.places.push_back(bit(i));
  }
  fill_threads(result.threads, kLaneBits, pool, between_columns, Banks(geometry, swizzle));
  result.threads.append(pool);
  result.threads.append(warps);
  return result;
}

}  // namespace

Swizzle choose_swizzle(const Geometry& geometry, const Pass& pass) {
  constexpr int kAttempts = 32;
  const Index bytes = amplitude_bytes(geometry.precision);
  Swizzle best;
  int fewest = std::numeric_limits<int>::max();
  for (int attempt = 1; attempt <= kAttempts && fewest > 0; ++attempt) {
    // The load's first lane bits get a bank bit each; the other cell bits get a row bit each and
    // arbitrary bank bits.
    Index random = scramble(attempt);
    Swizzle swizzle;
    int row = geometry.bank_bits();
    for (int cell = 0; cell < geometry.tile_bits; ++cell, random >>= geometry.bank_bits()) {
      const int lane = cell - geometry.vector_bits();
      const bool spreads = lane >= 0 && lane < geometry.bank_bits();
      swizzle.push_back(
          bytes * (spreads ? bit(lane) : bit(row++) | (random & low_bits(geometry.bank_bits()))));
    }
    if (const int conflicts = count_conflicts(geometry, swizzle, pass); conflicts < fewest) {
      fewest = conflicts;
      best = swizzle;
    }
  }
  return best;
}

Assignment assign(const Geometry& geometry, const Swizzle& swizzle, const Step& step,
                  bool tensor_cores) {
  Vectors between_columns = unit_vectors(geometry.tile_bits);
  for (const Parity coordinate : step.coordinates) keep_constant(between_columns, coordinate);

  if (tensor_cores && step.width() == geometry.tensor_width() && step.has_matrix &&
      step.guards.empty()) {
    if (auto result = assign_tensor(geometry, swizzle, step, between_columns)) return *result;
  }
  Assignment result;
  const bool wide = step.width() > kMaxFusedWidth;
  result.kind = wide ? StepKind::kWide : StepKind::kColumns;
  const int column_threads = geometry.thread_bits - (wide ? step.width() - kWideRowBits : 0);
  fill_threads(result.threads, column_threads, between_columns, {}, Banks(geometry, swizzle));
  while (result.threads.size() < geometry.thread_bits) result.threads.push_back(0);
  result.registers.append(step.directions);
  result.registers.append(between_columns);
  result.places = unit_vectors(step.width());
  return result;
}

}  // namespace qstride::kernels::cuda
