// Each step takes off the last row by a reflection I - u u^H. Its effect on the other rows is owed
// until the next step reads them, so that a step goes through the triangle once.
#include "kernels/cpu/tridiagonal.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/cpu/instruction_set.h"
#include "kernels/cpu/team.h"

namespace qstride::kernels::cpu {
namespace {

// So many rows are a task, which has a sum of its own.
constexpr std::size_t kRowsOfATask = 64;

class Reflector {
 public:
  Reflector(std::span<const Complex> matrix, std::size_t size, int threads)
      : team_(threads),
        gap_(size + 8),
        triangle_(size * size),
        vectors_(6 * gap_),
        products_((size / kRowsOfATask + 1) * 2 * gap_) {
    double squares = 0;
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        row(i)[j] = matrix[i * size + j].real();
        row(i)[i + j] = matrix[i * size + j].imag();
      }
      row(i)[2 * i] = matrix[i * size + i].real();
    }
    for (const double part : triangle_) squares += part * part;
    negligible_ = std::numeric_limits<double>::epsilon() * std::sqrt(squares);
  }

  // Takes off row m, the last. Returns its entries on the diagonal and beside it.
  std::pair<double, double> take_row(std::size_t m) {
    double* const last = row(m);
    reflect_row_(m, last, vectors_.data(), products_.data(), gap_);
    double squares = 0;
    for (std::size_t j = 0; j < 2 * m; ++j) squares += last[j] * last[j];
    const double norm = std::sqrt(squares);
    // Once the rank of a matrix is used up, the other rows cost nothing.
    const bool reflects = norm > negligible_;
    std::fill_n(&vectors_[kU * gap_], 2 * gap_, 0);
    if (reflects) {
      const double pivot = std::hypot(last[m - 1], last[2 * m - 1]);
      const double scale = 1 / std::sqrt(norm * (norm + pivot));
      for (std::size_t j = 0; j < m; ++j) set(kU, j, scale * Complex(last[j], -last[m + j]));
      set(kU, m - 1, pivot > 0 ? get(kU, m - 1) * (1 + norm / pivot) : scale * norm);
    }
    if (reflects || owes_) sweep(m);
    owes_ = reflects;
    return {last[2 * m], reflects ? norm : 0};
  }

 private:
  static constexpr std::size_t kV = 0;
  static constexpr std::size_t kW = 2;
  static constexpr std::size_t kU = 4;

  double* row(std::size_t i) { return &triangle_[i * i]; }
  Complex get(std::size_t which, std::size_t j) const {
    return {vectors_[which * gap_ + j], vectors_[(which + 1) * gap_ + j]};
  }
  void set(std::size_t which, std::size_t j, Complex value) {
    vectors_[which * gap_ + j] = value.real();
    vectors_[(which + 1) * gap_ + j] = value.imag();
  }

  // Pays what the first rows owe. They then owe v = u and w = A u - (u^H A u / 2) u.
  void sweep(std::size_t rows) {
    const std::size_t tasks = (rows + kRowsOfATask - 1) / kRowsOfATask;
    const auto end_of = [&](std::size_t task) { return std::min(rows, (task + 1) * kRowsOfATask); };
    Team::run(team_.workers_for(tasks, rows * rows / 2), tasks, [&](Index number, int /*worker*/) {
      const std::size_t task = tasks - 1 - number;  // The longest first.
      double* const product = &products_[task * 2 * gap_];
      std::fill_n(product, end_of(task), 0);
      std::fill_n(product + gap_, end_of(task), 0);
      for (std::size_t i = task * kRowsOfATask; i < end_of(task); ++i) {
        reflect_row_(i, row(i), vectors_.data(), product, gap_);
      }
    });
    double* const w = &vectors_[kW * gap_];
    std::fill_n(w, 2 * gap_, 0);
    for (std::size_t task = 0; task < tasks; ++task) {
      for (const std::size_t part : {std::size_t{0}, gap_}) {
        const double* const product = &products_[task * 2 * gap_ + part];
        for (std::size_t j = 0, end = end_of(task); j < end; ++j) w[part + j] += product[j];
      }
    }
    const double* const u = &vectors_[kU * gap_];
    double half = 0;
    for (std::size_t j = 0; j < rows; ++j) half += (u[j] * w[j] + u[gap_ + j] * w[gap_ + j]) / 2;
    for (std::size_t j = 0; j < 2 * gap_; ++j) w[j] -= half * u[j];
    std::copy_n(u, 2 * gap_, &vectors_[kV * gap_]);
  }

  const decltype(InstructionSet::reflect_row) reflect_row_ = instruction_sets()[0].reflect_row;
  Team team_;
  std::size_t gap_;  // No power of two, so that the vectors fall into different sets of a cache.
  std::vector<double> triangle_;
  std::vector<double> vectors_;
  std::vector<double> products_;
  double negligible_ = 0;
  bool owes_ = false;
};

}  // namespace

Tridiagonal tridiagonalise(std::span<const Complex> matrix, int threads, const Poll& poll) {
  const auto size = static_cast<std::size_t>(std::lround(std::sqrt(matrix.size())));
  Reflector reflector(matrix, size, threads);
  Tridiagonal result;
  for (std::size_t m = size; m-- > 0;) {
    const double left = static_cast<double>(m) / static_cast<double>(size);
    if (poll) poll(1 - left * left * left);
    const auto [diagonal, beside] = reflector.take_row(m);
    result.diagonal.push_back(diagonal);
    if (m > 0) result.beside.push_back(beside);
  }
  return result;
}

}  // namespace qstride::kernels::cpu
