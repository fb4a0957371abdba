#include "kernels/cpu/expand.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>

#include "kernels/cpu/factor.h"

namespace qstride::kernels::cpu {
namespace {

// A table is multiplied into a dense matrix while that leaves few sets: each takes room in the
// caches, and as long to write as a sweep of 2^kFoldMargin amplitudes gains by it.
constexpr int kFoldMargin = 18;
constexpr int kMaxFoldedBits = 4;

// The search for a form gives up at an entry whose parts have a larger product.
constexpr double kSurelyComplex = 1e-12;

// How far a product of a few unitary matrices is from being one.
constexpr double kFewRoundings = 4e-15;

// A smaller tile does not repay the search for the form kSchmidt. Its kernel needs four packs.
constexpr int kFewestSchmidtPackBits = 6;

// What an entry of a dense 4 x 4 matrix is stored as.
std::array<double, 3> three_factors(Complex z) {
  return {z.real(), z.real() + z.imag(), z.imag() - z.real()};
}

// The cheapest form that holds for every matrix of the choice, to within rounding.
Form find_form(const Step& step, const Factor& matrix) {
  const int width = step.width();
  const std::span entries(matrix.values, bit(step.matrix.selectors.size() + 2 * width));
  // The largest parts of the entries, by row ^ column.
  std::array<double, kMaxPlaces> real{};
  std::array<double, kMaxPlaces> imaginary{};
  for (Index i = 0; i < entries.size(); ++i) {
    if (std::abs(entries[i].real() * entries[i].imag()) > kSurelyComplex) return kDense;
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

using Places = std::array<Index, kMaxPlaces>;

// The mix, if the matrix has the form kSchmidt with its places in this order. Entries may be off by
// a share `rounding`.
std::optional<std::array<double, kMixVectors>> find_mix(const Factor& matrix, const Places& places,
                                                        double rounding) {
  const auto at = [&](int row, int column) { return matrix.entry(places[row], places[column]); };
  const double c = at(0, 0).real();
  const double s = at(3, 0).real();
  const auto is_noise = [&](Complex z) { return std::norm(z) <= rounding * rounding * c * c; };
  if (!(is_noise(at(1, 0)) && is_noise(at(2, 0)) && is_noise(at(0, 0) - c) &&
        is_noise(at(3, 0) - s) && std::abs(s) < 2 * std::abs(c))) {
    return std::nullopt;
  }
  for (int column = 1; column < kMaxPlaces; ++column) {
    if (!is_noise(at(0, column) + s / c * at(3, column))) return std::nullopt;
  }
  return std::array{c, -s / c, s};
}

// Whether all columns have one matrix, each direction within a pack is one bit of the lane, and the
// tile is large enough.
bool suits_schmidt(const Factor& matrix, const Layout& layout, const Sweep& sweep) {
  const auto in_lanes = std::span(sweep.strides).subspan(sweep.kind.pack_width);
  for (Index lane = 0; lane < bit(layout.lane_bits()); ++lane) {
    if (matrix.lanes[lane] != matrix.places[flips(in_lanes, lane) << sweep.kind.pack_width]) {
      return false;
    }
  }
  return layout.tile_bits() >= layout.lane_bits() + kFewestSchmidtPackBits &&
         std::ranges::all_of(in_lanes, [](Index stride) { return std::has_single_bit(stride); }) &&
         std::ranges::all_of(matrix.keys, [](Index key) { return key == 0; });
}

// Writes the matrix in the form kSchmidt if it has that, and renumbers the sweep's places to suit.
// Only places in different packs can be renumbered freely.
template <class Real>
bool write_as_schmidt(const Factor& matrix, int lanes, Numbers<Real>& numbers, Sweep& sweep) {
  const double rounding = std::max<double>(std::numeric_limits<Real>::epsilon(), kFewRoundings);
  const int pack_width = sweep.kind.pack_width;
  for (Index first = 0; first < bit(pack_width); ++first) {
    for (Index apart = pack_width == kMaxSweepWidth ? 1 : 3; apart < kMaxPlaces; ++apart) {
      // Of two bits of the lane, the kernel wants the higher first.
      const Index one =
          apart == 1 || (pack_width == 0 && sweep.strides[0] < sweep.strides[1]) ? 2 : 1;
      const Places places{first, first ^ one, first ^ one ^ apart, first ^ apart};
      const auto mix = find_mix(matrix, places, rounding);
      if (!mix) continue;
      sweep.kind.form = kSchmidt;
      sweep.origin = combine(sweep.strides, first);
      sweep.strides = {combine(sweep.strides, one), combine(sweep.strides, one ^ apart)};
      sweep.matrix.offset = numbers.extend(sweep.kind.matrix_vectors() * lanes);
      Real* out = numbers.data() + sweep.matrix.offset;
      const auto write = [&](double x) { out = std::fill_n(out, lanes, static_cast<Real>(x)); };
      std::ranges::for_each(*mix, write);
      for (const Index row : std::span(places).subspan(1)) {
        for (const Index column : std::span(places).subspan(1)) {
          std::ranges::for_each(three_factors(matrix.entry(row, column)), write);
        }
      }
      return true;
    }
  }
  return false;
}

// The sets in which every lane has the identity, as where the controls of a gate are off.
Index find_idle_sets(const Product& product, const Step& step, int lanes) {
  if (step.matrix.selectors.empty() || bit(product.set_bits().size()) > 64) return 0;
  const Factor& matrix = *product.factors().front();
  const int width = step.width();
  const auto is_identity = [&](Index index) {
    const Complex* entries = matrix.values + (index >> width << 2 * width);
    for (Index i = 0; i < bit(2 * width); ++i) {
      if (entries[i] != (i >> width == (i & low_bits(width)) ? 1.0 : 0.0)) return false;
    }
    return true;
  };
  Index idle = 0;
  for (Index set = 0; set < bit(product.set_bits().size()); ++set) {
    if (std::all_of(matrix.lanes.begin(), matrix.lanes.begin() + lanes,
                    [&](Index lane) { return is_identity(matrix.index(set) ^ lane); })) {
      idle |= Index{1} << set;
    }
  }
  return idle;
}

template <class Real>
void write_table(const Factor& table, int set_bits, const SweepKind& kind, int lanes, Real* out) {
  for (Index set = 0; set < bit(set_bits); ++set) {
    for (int place = 0; place < 1 << kind.pack_width; ++place, out += 2 * lanes) {
      for (int lane = 0; lane < lanes; ++lane) {
        const Complex value = table.at(set, place, lane);
        out[lane] = static_cast<Real>(value.real());
        out[lanes + lane] = static_cast<Real>(value.imag());
      }
    }
  }
}

// The first factor is the matrix, and the others scale its columns.
template <int kVectors, class Real>
void write_matrices(const Product& product, const SweepKind& kind, Index lanes, Real* out) {
  const Factor& matrix = *product.factors().front();
  const auto tables = product.factors().subspan(1);
  const int width = kind.width();
  const Index count = bit(kind.pack_width + width);
  // An entry's number is linear in the indices of its row and its column.
  const auto number = [&](Index row, Index column) {
    return row << width | (column & low_bits(width));
  };
  std::array<Index, kMaxPlaces * kMaxPlaces> numbers;
  std::array<bool, kMaxPlaces * kMaxPlaces> imaginary;
  std::array<Complex, kMaxPlaces> scales;
  for (Index i = 0; i < count; ++i) {
    const Index row = i >> width;
    const Index column = i & low_bits(width);
    numbers[i] = number(matrix.places[row], matrix.places[column]);
    imaginary[i] = kVectors == 1 && flips(kind.form, row ^ column);
  }
  for (Index set = 0; set < bit(product.set_bits().size());
       ++set, out += count * kVectors * lanes) {
    const Index index = matrix.index(set);
    for (Index lane = 0; lane < lanes; ++lane) {
      const Index first = number(index ^ matrix.lanes[lane], index ^ matrix.lanes[lane]);
      for (Index column = 0; column < bit(width) && !tables.empty(); ++column) {
        scales[column] = 1;
        for (const Factor* table : tables) scales[column] *= table->at(set, column, lane);
      }
      Real* at = out + lane;
      for (Index i = 0; i < count; ++i, at += kVectors * lanes) {
        Complex entry = matrix.values[first ^ numbers[i]];
        if (!tables.empty()) entry *= scales[i & low_bits(width)];
        const auto [a, sum, difference] = three_factors(entry);
        at[0] = static_cast<Real>(kVectors == 1 && imaginary[i] ? entry.imag() : a);
        if (kVectors > 1) at[lanes] = static_cast<Real>(kVectors == 3 ? sum : entry.imag());
        if (kVectors > 2) at[2 * lanes] = static_cast<Real>(difference);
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
  const int max_bits = std::min(source.pass.address_bits - kFoldMargin, kMaxFoldedBits);

  // A matrix of width 0 is one more table.
  std::array<Factor, kMaxTables + 1> factors;
  std::size_t count = 0;
  if (step.has_matrix) factors[count++].describe(source, step, step.matrix, frame);
  for (const Choice& table : step.tables) factors[count++].describe(source, step, table, frame);
  std::span<Factor> tables(factors.data(), count);
  Product matrix;
  if (kind.width() > 0) {
    kind.form = find_form(step, factors[0]);
    if (kind.form == kDense && kind.may_be_schmidt() && count == 1 &&
        suits_schmidt(factors[0], frame.layout(), sweep) &&
        write_as_schmidt(factors[0], lanes, numbers, sweep)) {
      return {};
    }
    matrix.join(factors[0], 0);
    tables = tables.subspan(1);
  }

  Vectors set_bits;
  const auto allocate = [&](const Product& product, int vectors) {
    const int bits = product.set_bits().size();
    const Sets sets{numbers.extend(vectors * lanes * bit(bits)), kOffsetBits + set_bits.size(),
                    low_bits(bits)};
    set_bits.append(product.set_bits());
    return sets;
  };
  for (Factor& table : tables) {
    if (!matrix.empty() && kind.form == kDense && matrix.join(table, max_bits)) continue;
    Product alone;
    alone.join(table, 0);
    const Sets sets = allocate(alone, kind.table_vectors());
    write_table(table, alone.set_bits().size(), kind, lanes, numbers.data() + sets.offset);
    sweep.tables.push_back(sets);
  }
  if (!matrix.empty()) {
    sweep.matrix = allocate(matrix, kind.matrix_vectors());
    constexpr std::array kWriters{&write_matrices<1, Real>, &write_matrices<2, Real>,
                                  &write_matrices<3, Real>};
    kWriters[kind.vectors_per_entry() - 1](matrix, kind, lanes,
                                           numbers.data() + sweep.matrix.offset);
    if (step.tables.empty() && !kind.retwists)
      sweep.idle_sets = find_idle_sets(matrix, step, lanes);
  }
  return set_bits;
}

template Vectors expand(const Source&, const Step&, const ColumnFrame&, Numbers<float>&, Sweep&);
template Vectors expand(const Source&, const Step&, const ColumnFrame&, Numbers<double>&, Sweep&);

}  // namespace qstride::kernels::cpu
