#include "circuits/formats/qasm_writer/synthesis.h"

#include <cmath>
#include <cstddef>

namespace qstride::formats {
namespace {

// Entries and angles below this are rounding errors.
constexpr double kNothing = 1e-15;

// The phase of an index is the sum of one angle for each subset of its set bits.
std::vector<GateSpec> phases(const std::vector<int>& targets, std::vector<Complex> entries) {
  for (std::size_t bit = 1; bit < entries.size(); bit *= 2) {
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if ((i & bit) != 0) entries[i] /= entries[i ^ bit];
    }
  }
  std::vector<GateSpec> gates;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (std::abs(std::arg(entries[i])) < kNothing) continue;
    GateSpec& gate = gates.emplace_back(GateSpec{"gphase", {}, {std::arg(entries[i])}});
    for (std::size_t k = 0; k < targets.size(); ++k) {
      if ((i >> k & 1) != 0) gate.controls.push_back(targets[k]);
    }
    gate.control_values.assign(gate.controls.size(), 1);
  }
  return gates;
}

// u(theta, phi, -phi) between two indices that differ in one bit, where `first` plays state 0.
GateSpec rotation(const std::vector<int>& targets, std::size_t first, std::size_t second,
                  double theta, double phi) {
  const double sign = first < second ? 1 : -1;
  GateSpec gate{"u", {}, {sign * theta, sign * phi, -sign * phi}};
  for (std::size_t k = 0; k < targets.size(); ++k) {
    if (((first ^ second) >> k & 1) != 0) {
      gate.qubits = {targets[k]};
    } else {
      gate.controls.push_back(targets[k]);
      gate.control_values.push_back(static_cast<int>(first >> k & 1));
    }
  }
  return gate;
}

}  // namespace

// Givens rotations leave a diagonal. In Gray-code order, neighbouring rows differ in one bit.
std::vector<GateSpec> synthesize(const Action& action) {
  if (action.kind == Action::Kind::kDiagonal) return phases(action.targets, action.numbers);
  const std::size_t size = std::size_t{1} << action.targets.size();
  const auto gray = [](std::size_t i) { return i ^ i >> 1; };
  std::vector<Complex> matrix = action.numbers;
  std::vector<GateSpec> rotations;
  for (std::size_t column = 0; column < size; ++column) {
    for (std::size_t row = size - 1; row > column; --row) {
      Complex* upper = &matrix[gray(row - 1) * size];
      Complex* lower = &matrix[gray(row) * size];
      const Complex a = upper[gray(column)];
      const Complex b = lower[gray(column)];
      if (std::abs(b) < kNothing) continue;
      const double half = std::atan2(std::abs(b), std::abs(a));
      const double phi = std::arg(b) - std::arg(a);
      const double cosine = std::cos(half);
      const Complex sine = std::polar(std::sin(half), phi);
      for (std::size_t i = 0; i < size; ++i) {
        const Complex above = upper[i];
        upper[i] = cosine * above + std::conj(sine) * lower[i];
        lower[i] = cosine * lower[i] - sine * above;
      }
      rotations.push_back(rotation(action.targets, gray(row - 1), gray(row), 2 * half, phi));
    }
  }
  std::vector<Complex> diagonal(size);
  for (std::size_t i = 0; i < size; ++i) diagonal[i] = matrix[i * size + i];
  std::vector<GateSpec> gates = phases(action.targets, diagonal);
  gates.insert(gates.end(), rotations.rbegin(), rotations.rend());
  return gates;
}

}  // namespace qstride::formats
