#include "kernels/cpu/expand.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "kernels/subspace.h"

namespace qstride::kernels::cpu {
namespace {

constexpr int kMaxPlaces = 1 << kMaxSweepWidth;
constexpr int kMaxKeys = kMaxFusedWidth + kMaxSelectors;

// Tables are multiplied into one while it has few sets beside the state, 2^-kMergeMargin of its
// amplitudes: the product is formed by one thread and without SIMD.
constexpr int kMergeMargin = 16;
constexpr int kMaxMergedBits = 8;
constexpr int kMatrixPenaltyBits = 4;

// Finds an amplitude's number in a table, or its row in a matrix. That index is the value of the
// keys (the coordinates, then the selectors), and so a sum of parts for the set, place and lane.
struct Factor {
  const Complex* values;
  Index constant = 0;
  ShortList<Index, kMaxKeys> keys;  // What varies of each key between columns of packs.
  std::array<Index, kMaxKeys> set_bits{};
  std::array<Index, kMaxPlaces> places;
  std::array<Index, kMaxLanes> lanes;

  Factor() = default;
  Factor(const Source& source, const Step& step, const Choice& choice, const ColumnFrame& frame)
      : values(source.values + choice.offset) {
    ShortList<Parity, kMaxKeys> parities;
    parities.append(step.coordinates);
    parities.append(choice.selectors);
    for (const Parity parity : parities) {
      const Parity key = frame.at_first_cell(parity);
      constant |= Index{value_at(key, source.first_position)} << keys.size();
      keys.push_back(key & low_bits(source.pass.address_bits));
    }
    const auto extend = [&](auto& sums, int j, Index direction) {
      const Index flipped = flips(parities, direction);
      for (Index i = 0; i < bit(j); ++i) sums[bit(j) + i] = sums[i] ^ flipped;
    };
    places[0] = lanes[0] = 0;
    for (int j = 0; j < frame.directions().size(); ++j) extend(places, j, frame.directions()[j]);
    for (int j = 0; j < frame.layout().lane_bits(); ++j) extend(lanes, j, bit(j));
  }

  Index index(Index set) const { return constant ^ combine(set_bits, set); }
};

// Factors that are multiplied beforehand. The values of a basis of their keys number the sets.
class Product {
 public:
  bool empty() const { return factors_.empty(); }
  const Vectors& set_bits() const { return basis_.vectors(); }
  std::span<const Factor* const> factors() const { return factors_; }

  // Takes a factor unless the sets would grow in number, to more than 2^max_bits.
  bool join(Factor& factor, int max_bits) {
    if (!empty()) {
      Subspace joint(set_bits());
      for (const Index key : factor.keys) joint.add(key);
      if (joint.dimension() > std::max(max_bits, basis_.size())) return false;
    }
    for (int k = 0; k < factor.keys.size(); ++k) {
      for (Index bits = basis_.add(factor.keys[k]); bits != 0; bits &= bits - 1) {
        factor.set_bits[std::countr_zero(bits)] |= bit(k);
      }
    }
    factors_.push_back(&factor);
    return true;
  }

 private:
  Basis basis_;
  ShortList<const Factor*, kMaxTables + 1> factors_;
};

// The cheapest form that holds for every matrix of the choice, to within rounding.
Form find_form(const Step& step, const Factor& matrix) {
  const int width = step.width();
  const std::span entries(matrix.values, bit(step.matrix.selectors.size() + 2 * width));
  // The largest parts of the entries, by row ^ column.
  std::array<double, kMaxPlaces> real{};
  std::array<double, kMaxPlaces> imaginary{};
  for (Index i = 0; i < entries.size(); ++i) {
    const Index apart = (i ^ (i >> width)) & low_bits(width);
    real[apart] = std::max(real[apart], std::abs(entries[i].real()));
    imaginary[apart] = std::max(imaginary[apart], std::abs(entries[i].imag()));
  }
  const double noise = std::numeric_limits<double>::epsilon() *
                       std::max(std::ranges::max(real), std::ranges::max(imaginary));
  for (Index form = 0; form < bit(width); ++form) {
    bool holds = true;
    for (Index place = 0; place < bit(width); ++place) {
      holds = holds && (flips(form, place) ? real : imaginary)[matrix.places[place]] <= noise;
    }
    if (holds) return static_cast<Form>(form);
  }
  return kDense;
}

using Phases = std::array<std::array<Complex, kMaxLanes>, kMaxPlaces>;

// `tables` is not empty.
void multiply(std::span<const Factor* const> tables, Index set, int places, int lanes,
              Phases& out) {
  for (const Factor* table : tables) {
    const Index index = table->index(set);
    for (int place = 0; place < places; ++place) {
      for (int lane = 0; lane < lanes; ++lane) {
        const Complex value = table->values[index ^ table->places[place] ^ table->lanes[lane]];
        out[place][lane] = table == tables.front() ? value : out[place][lane] * value;
      }
    }
  }
}

template <class Real>
void write_tables(const Product& product, const SweepKind& kind, int lanes, Real* out) {
  Phases phases;
  for (Index set = 0; set < bit(product.set_bits().size()); ++set) {
    multiply(product.factors(), set, 1 << kind.pack_width, lanes, phases);
    for (int place = 0; place < 1 << kind.pack_width; ++place, out += 2 * lanes) {
      for (int lane = 0; lane < lanes; ++lane) {
        out[lane] = static_cast<Real>(phases[place][lane].real());
        out[lanes + lane] = static_cast<Real>(phases[place][lane].imag());
      }
    }
  }
}

// The first factor is the matrix, and the others scale its columns.
template <class Real>
void write_matrices(const Product& product, const SweepKind& kind, int lanes, Real* out) {
  const Factor& matrix = *product.factors().front();
  const auto tables = product.factors().subspan(1);
  const int width = kind.width();
  const int vectors = kind.vectors_per_entry();
  Phases phases;
  for (Index set = 0; set < bit(product.set_bits().size()); ++set) {
    if (!tables.empty()) multiply(tables, set, 1 << width, lanes, phases);
    const Index index = matrix.index(set);
    for (int row = 0; row < 1 << kind.pack_width; ++row) {
      for (int column = 0; column < 1 << width; ++column, out += vectors * lanes) {
        const bool imaginary = flips(kind.form, row ^ column);
        for (int lane = 0; lane < lanes; ++lane) {
          const Index first = index ^ matrix.lanes[lane];
          Complex entry = matrix.values[(first ^ matrix.places[row]) << width |
                                        ((first ^ matrix.places[column]) & low_bits(width))];
          if (!tables.empty()) entry *= phases[column][lane];
          const double a = entry.real();
          const double b = entry.imag();
          out[lane] = static_cast<Real>(imaginary ? b : a);
          if (vectors > 1) out[lanes + lane] = static_cast<Real>(vectors == 3 ? a + b : b);
          if (vectors > 2) out[2 * lanes + lane] = static_cast<Real>(b - a);
        }
      }
    }
  }
}

}  // namespace

bool is_sweep(const Step& step) {
  if (!step.guards.empty() || std::ssize(mixed_directions(step)) > kMaxSweepWidth) return false;
  int bits = kOffsetBits + step.width() + step.matrix.selectors.size();
  for (const Choice& table : step.tables) bits += step.width() + table.selectors.size();
  return bits < 64;
}

template <class Real>
Vectors expand(const Source& source, const Step& step, const ColumnFrame& frame,
               Numbers<Real>& numbers, Sweep& sweep) {
  SweepKind& kind = sweep.kind;
  const int lanes = 1 << frame.layout().lane_bits();
  const int max_bits = std::min(source.pass.address_bits - kMergeMargin, kMaxMergedBits);

  // A matrix of width 0 is one more table.
  ShortList<Factor, kMaxTables + 1> factors;
  if (step.has_matrix) factors.push_back({source, step, step.matrix, frame});
  for (const Choice& table : step.tables) factors.push_back({source, step, table, frame});
  std::span<Factor> tables = factors;
  Product matrix;
  if (kind.width() > 0) {
    kind.form = find_form(step, factors[0]);
    matrix.join(factors[0], 0);
    tables = tables.subspan(1);
  }
  std::array<Product, kMaxTables + 1> products;
  for (Factor& table : tables) {
    if (!matrix.empty() && kind.form == kDense &&
        matrix.join(table, max_bits - kMatrixPenaltyBits)) {
      continue;
    }
    for (Product& product : products) {
      if (product.join(table, max_bits)) break;
    }
  }

  Vectors set_bits;
  const auto allocate = [&](const Product& product, int vectors) {
    const int bits = product.set_bits().size();
    const Sets sets{numbers.extend(vectors * lanes * bit(bits)), kOffsetBits + set_bits.size(),
                    low_bits(bits)};
    set_bits.append(product.set_bits());
    return sets;
  };
  if (!matrix.empty()) {
    sweep.matrix = allocate(matrix, kind.matrix_vectors());
    write_matrices(matrix, kind, lanes, numbers.data() + sweep.matrix.offset);
  }
  for (const Product& product : products) {
    if (product.empty()) break;
    const Sets sets = allocate(product, kind.table_vectors());
    write_tables(product, kind, lanes, numbers.data() + sets.offset);
    sweep.tables.push_back(sets);
  }
  return set_bits;
}

template Vectors expand(const Source&, const Step&, const ColumnFrame&, Numbers<float>&, Sweep&);
template Vectors expand(const Source&, const Step&, const ColumnFrame&, Numbers<double>&, Sweep&);

}  // namespace qstride::kernels::cpu
