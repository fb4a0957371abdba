// Writes each entry of the product once and in its place, as a complex sum of a few terms.
#include <array>
#include <vector>

#include "kernels/cpu/gram.h"
#include "kernels/cpu/readout.h"
#include "kernels/wide_vectors.h"

namespace qstride::kernels::cpu {
namespace {

// `factors` has, for each column of the matrix, the parts of its conjugate and then of i times
// that. An entry and its mirror image add the same products in the same order.
template <int kColumns>
QSTRIDE_WIDE_VECTORS void write_thin_row(const double* __restrict factors, Index rows, Index row,
                                         double scale, double* __restrict out) {
  const Index length = 2 * rows;
  std::array<Complex, kColumns> own;
  for (int c = 0; c < kColumns; ++c) {
    const double* const conjugate = factors + 2 * c * length + 2 * row;
    own[c] = {conjugate[0], -conjugate[1]};
  }
  for (Index i = 0; i < length; ++i) {
    const auto term = [&](int c) {
      return own[c].real() * factors[2 * c * length + i] +
             own[c].imag() * factors[(2 * c + 1) * length + i];
    };
    double sum = term(0);
    for (int c = 1; c < kColumns; ++c) sum += term(c);
    out[i] = sum * scale;
  }
}

}  // namespace

void thin_gram(const GramJob& job, int threads, const Poll& poll) {
  const auto& [amplitudes, precision, range] = job.matrix;
  const Index rows = bit(job.row_bits);
  const auto summed = range.columns.subspan(job.row_bits);
  std::vector<Complex> factors(2 * rows << summed.size());
  std::vector<double> diagonal(rows);
  double trace = 0;
  for (Index row = 0; row < rows; ++row) {
    const Index first = range.origin ^ combine(range.columns, row);
    for (Index c = 0; c < bit(static_cast<int>(summed.size())); ++c) {
      const Index address = first ^ combine(summed, c);
      const Complex z = precision == Precision::kSingle
                            ? Complex(static_cast<const std::complex<float>*>(amplitudes)[address])
                            : static_cast<const Complex*>(amplitudes)[address];
      factors[2 * c * rows + row] = std::conj(z);
      factors[(2 * c + 1) * rows + row] = {z.imag(), z.real()};
      diagonal[row] += probability(z);
    }
    trace += diagonal[row];
  }
  const double divisor = job.unit_trace ? trace : 1;
  constexpr std::array<decltype(&write_thin_row<1>), kThinGramBits + 1> kWriters{
      write_thin_row<1>, write_thin_row<2>, write_thin_row<4>};
  const auto write = [&, write_row = kWriters[summed.size()]](Index first, Index last) {
    for (Index row = first; row < last; ++row) {
      Complex* const out = job.out + row * rows;
      write_row(reinterpret_cast<const double*>(factors.data()), rows, row, 1 / divisor,
                reinterpret_cast<double*>(out));
      out[row] = diagonal[row] / divisor;  // Rounded once, so a certain outcome gets 1.
    }
  };
  Team(threads).split(rows, rows, write, poll);
}

}  // namespace qstride::kernels::cpu
