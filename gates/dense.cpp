#include "gates/dense.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "gates/errors.h"
#include "gates/table.h"

namespace qstride {
namespace {

void fill_pauli_rotation(const Action& action, std::size_t size, Complex* matrix) {
  for (std::size_t column = 0; column < size; ++column) {
    std::size_t row = column;
    Complex entry(0, -std::sin(action.angle / 2));
    for (std::size_t bit = 0; bit < action.pauli.size(); ++bit) {
      const char letter = action.pauli[bit];
      if (letter == 'X' || letter == 'Y') row ^= std::size_t{1} << bit;
      if ((letter == 'Z' || letter == 'Y') && (column >> bit & 1) != 0) entry = -entry;
      if (letter == 'Y') entry *= Complex(0, 1);
    }
    matrix[row * size + column] += entry;
    matrix[column * size + column] += std::cos(action.angle / 2);
  }
}

}  // namespace

std::vector<Complex> dense_matrix(const Action& action) {
  if (action.targets.size() > kMaxMatrixQubits) {
    throw InputError("a gate has " + std::to_string(action.targets.size()) +
                     " targets, and a matrix is given for at most " +
                     std::to_string(kMaxMatrixQubits));
  }
  const std::size_t size = std::size_t{1} << action.targets.size();
  std::vector<Complex> matrix(size * size);
  switch (action.kind) {
    case Action::Kind::kMatrix:
      std::ranges::copy(action.numbers, matrix.begin());
      break;
    case Action::Kind::kDiagonal:
      for (std::size_t i = 0; i < size; ++i) matrix[i * size + i] = action.numbers[i];
      break;
    case Action::Kind::kPauli:
      fill_pauli_rotation(action, size, matrix.data());
      break;
  }
  return matrix;
}

}  // namespace qstride
