#include "tests/support/random_pass.h"

#include <algorithm>
#include <array>
#include <numbers>
#include <utility>
#include <vector>

#include "kernels/subspace.h"

namespace qstride::test {
namespace {

using kernels::bit;
using kernels::Choice;
using kernels::Complex;
using kernels::flips;
using kernels::Index;
using kernels::low_bits;
using kernels::Parity;
using kernels::Step;

constexpr int kRankBits = 3;

Index random_mask(int bits, std::mt19937_64& random) {
  const Index kind = random() % 4;
  if (kind == 0) return random() & low_bits(bits);
  return bit(static_cast<int>(random() % bits)) |
         (kind == 1 ? bit(static_cast<int>(random() % bits)) : 0);
}

class PassGenerator {
 public:
  PassGenerator(const kernels::PassLimits& limits, const PassRecipe& recipe,
                std::mt19937_64& random)
      : limits_(limits), recipe_(recipe), random_(random), rows_(recipe.coefficient_rows) {}

  RandomPass generate() {
    RandomPass result;
    kernels::Pass& pass = result.pass;
    pass.address_bits = recipe_.address_bits;
    pass.live_bits = recipe_.live_bits;
    pass.unitary = recipe_.unitary;
    pass.tile.append(tile());
    for (int i = 0; i < recipe_.steps; ++i) pass.steps.push_back(step());
    if (recipe_.rearranges) {
      for (const Index mask : random_basis(limits_.tile_bits, limits_.tile_bits, random_)) {
        pass.source.push_back(mask | (parity() & ~low_bits(limits_.tile_bits)));
      }
    }
    result.coefficients.row_stride = rows_.size() > 1 ? rows_[0].size() : 0;
    for (const auto& row : rows_) {
      result.coefficients.values.insert(result.coefficients.values.end(), row.begin(), row.end());
    }
    return result;
  }

 private:
  int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }
  double angle() { return 2 * std::numbers::pi * static_cast<double>(random_() >> 11) * 0x1p-53; }
  double scale() { return recipe_.unitary ? 1 : 0.8 + angle() / 16; }

  Parity parity() {
    return random_mask(recipe_.address_bits + kRankBits, random_) | (random_() & kernels::kNegated);
  }

  // Only a gate wider than a fused block can push low bits out of the tile.
  kernels::Vectors tile() {
    const int bits = limits_.tile_bits;
    const int fewest = std::clamp(bits - recipe_.max_width, 0, limits_.run_bits);
    kernels::Subspace span(kernels::unit_vectors(between(fewest, limits_.run_bits)));
    while (span.dimension() < bits) span.add(random_mask(recipe_.address_bits, random_));
    return span.reduced_rows();
  }

  Step step() {
    Step step;
    const int width = std::min(between(recipe_.min_width, recipe_.max_width), limits_.tile_bits);
    step.directions.append(random_basis(width, limits_.tile_bits, random_));
    for (int i = 0; i < width; ++i) {
      // Each new coordinate is made blind to the earlier directions, and they to the new one.
      Parity coordinate = 0;
      while (!flips(coordinate, step.directions[i])) coordinate = constant_parity(step);
      for (Parity& earlier : step.coordinates) {
        if (flips(earlier, step.directions[i])) earlier ^= coordinate;
      }
      step.coordinates.push_back(coordinate);
    }
    if (recipe_.schmidt_forms && width == 2 && between(0, 1) == 0) {
      step.has_matrix = true;
      step.matrix = choice(step, 0);
      for (auto& row : rows_) add_schmidt_form(row);
      return step;
    }
    if (recipe_.guards && between(0, 3) == 0) {
      for (int i = between(1, 4); i > 0; --i) step.guards.push_back(constant_parity(step));
    }
    const Index passing = recipe_.least_guards > 0 ? random_() & low_bits(recipe_.address_bits) : 0;
    for (int i = 0; i < recipe_.least_guards; ++i) {
      const Parity guard = constant_parity(step);
      step.guards.push_back(kernels::value_at(guard, passing) ? guard : guard ^ kernels::kNegated);
    }
    const bool fused = width <= kernels::kMaxFusedWidth;
    step.has_matrix = !fused || between(0, 5) != 0;
    if (step.has_matrix) {
      const int most = recipe_.crowded ? kernels::kMaxSelectors - width : limits_.selectors;
      step.matrix = choice(step, fused ? between(0, most) : 0);
      add_matrices(width, bit(step.matrix.selectors.size()));
    }
    int selectors_left = kernels::kMaxTableSelectorsPerStep;
    for (int i = fused ? between(0, recipe_.crowded ? kernels::kMaxTables : recipe_.most_tables)
                       : 0;
         i > 0; --i) {
      const int most = recipe_.crowded ? kernels::kMaxSelectors : limits_.table_selectors;
      const int selectors = between(0, std::min(most, selectors_left));
      selectors_left -= selectors;
      step.tables.push_back(choice(step, selectors));
      for (auto& row : rows_) {
        for (Index j = 0; j < bit(selectors + width); ++j)
          row.push_back(std::polar(scale(), angle()));
      }
    }
    return step;
  }

  // One that is constant along the directions that have a coordinate so far.
  Parity constant_parity(const Step& step) {
    const Parity any = parity();
    const Index flipped = flips(step.directions, any) & low_bits(step.coordinates.size());
    return any ^ kernels::combine(step.coordinates, flipped);
  }

  Choice choice(const Step& step, int selectors) {
    Choice result;
    result.offset = rows_[0].size();
    for (int i = 0; i < selectors; ++i) result.selectors.push_back(constant_parity(step));
    return result;
  }

  // Back ends read the structure of a matrix, so it is drawn from the kinds that gates give: a
  // product of rotations about x or y, perhaps alike throughout as in a tensor product, perhaps
  // by right angles as in a permutation, perhaps with phases between them, and perhaps
  // only for the last value of the selectors.
  void add_matrices(int width, Index count) {
    const Index about_x = random_();
    const bool alike = between(0, 2) == 0;
    const bool right_angles = between(0, 5) == 0;
    const bool phases = between(0, 2) == 0;
    const bool controlled = between(0, 3) == 0;
    const Index size = bit(width);
    for (auto& row : rows_) {
      for (Index i = 0; i < count; ++i) {
        const bool idle = controlled && i + 1 < count;
        std::vector<Complex> matrix(size * size);
        for (Index j = 0; j < size; ++j) {
          matrix[j * size + j] = idle ? 1 : std::polar(scale(), phases ? angle() : 0);
        }
        for (int axis = 0; axis < width && !idle; ++axis) {
          const Complex unit = (about_x & bit(axis)) != 0 ? Complex(0, 1) : 1;
          double turn = 0;
          for (Index j = 0; j < size; ++j) {
            if ((j & bit(axis)) != 0) continue;
            if (j == 0 || !alike)
              turn = right_angles ? between(0, 3) * std::numbers::pi / 2 : angle();
            rotate(&matrix[j * size], &matrix[(j | bit(axis)) * size], size, std::cos(turn),
                   std::sin(turn) * unit * std::polar(1.0, phases ? angle() : 0));
          }
        }
        row.insert(row.end(), matrix.begin(), matrix.end());
      }
    }
  }

  // Complex rotations of three rows, and a real one of the fourth with one of them.
  void add_schmidt_form(std::vector<Complex>& out) {
    std::array<Complex, 16> matrix{};
    std::array<Complex*, 4> rows{};
    for (Index i = 0; i < 4; ++i) (rows[i] = &matrix[4 * i])[i] = 1;
    for (int i = 1; i < 4; ++i) std::swap(rows[i], rows[between(0, i)]);
    const auto turn = [&](int upper, int lower, double by, double phase) {
      rotate(rows[upper], rows[lower], 4, std::cos(by), std::sin(by) * std::polar(1.0, phase));
    };
    for (const int upper : {1, 2, 1}) {
      const double by = angle();
      turn(upper, upper + 1, by, angle());
    }
    turn(0, 1, angle(), 0);
    if (const int other = between(1, 12); other < 4) turn(0, other, 1e-4, other);
    out.insert(out.end(), matrix.begin(), matrix.end());
  }

  static void rotate(Complex* upper, Complex* lower, Index size, double cosine, Complex sine) {
    for (Index i = 0; i < size; ++i) {
      const Complex above = upper[i];
      upper[i] = cosine * above - std::conj(sine) * lower[i];
      lower[i] = sine * above + cosine * lower[i];
    }
  }

  const kernels::PassLimits& limits_;
  const PassRecipe& recipe_;
  std::mt19937_64& random_;
  std::vector<std::vector<Complex>> rows_;
};

}  // namespace

RandomPass random_pass(const kernels::PassLimits& limits, const PassRecipe& recipe,
                       std::mt19937_64& random) {
  RandomPass result = PassGenerator(limits, recipe, random).generate();
  if (!recipe.patches) return result;
  kernels::Coefficients& numbers = result.coefficients;
  numbers.patch_values = numbers.values;
  for (std::size_t row = 0; row < recipe.coefficient_rows; ++row) {
    for (const kernels::Step& step : result.pass.steps) {
      if (!step.has_matrix || random() % 3 != 0) continue;
      const std::size_t donor = random() % recipe.coefficient_rows;
      numbers.patches.push_back({row, step.matrix.offset,
                                 donor * numbers.row_stride + step.matrix.offset,
                                 kernels::bit(2 * step.width() + step.matrix.selectors.size())});
    }
  }
  numbers.values.resize(std::exchange(numbers.row_stride, 0));
  return result;
}

kernels::Vectors random_basis(int count, int bits, std::mt19937_64& random) {
  kernels::Basis basis;
  while (basis.size() < count) basis.add(random_mask(bits, random));
  return basis.vectors();
}

}  // namespace qstride::test
