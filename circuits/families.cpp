// The order in which random numbers are drawn is part of each family's definition. Braced lists
// are evaluated left to right; operands of an expression are not, so each holds at most one draw.
#include "circuits/families.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <string>

#include "circuits/python_random.h"
#include "gates/spelling.h"

namespace qstride {
namespace {

using std::numbers::pi;
using Pairs = std::vector<std::vector<int>>;

void cx_chain(Circuit& c) {
  for (int q = 1; q < c.num_qubits(); ++q) c.append("cx", {q - 1, q});
}

// Leaves no amplitude zero, so that no simulator can skip work on what follows.
void scramble(Circuit& c, PythonRandom& rng) {
  for (int q = 0; q < c.num_qubits(); ++q)
    c.append("u", {q}, {rng.angle(), rng.angle(), rng.angle()});
  cx_chain(c);
}

// The edges of a near-square grid, as four matchings: even and odd horizontal, then vertical.
std::array<Pairs, 4> grid_matchings(int n) {
  const int columns = static_cast<int>(std::ceil(std::sqrt(n)));
  std::array<Pairs, 4> matchings;
  for (int q = 0; q < n; ++q) {
    const int colour = (q / columns + q % columns) % 2;
    if (q + 1 < n && (q + 1) % columns != 0) matchings[colour].push_back({q, q + 1});
    if (q + columns < n) matchings[2 + colour].push_back({q, q + columns});
  }
  return matchings;
}

// Gaussian rows, made orthonormal by two rounds of Gram-Schmidt.
std::vector<Complex> haar_4x4(PythonRandom& rng) {
  constexpr int kSize = 4;
  std::vector<Complex> matrix;
  for (int done = 0; done < kSize; ++done) {
    std::array<Complex, kSize> row;
    for (Complex& entry : row) {
      const double radius = std::sqrt(-2 * std::log(1 - rng.uniform()));
      entry = std::polar(radius, rng.angle());
    }
    for (int step = 0; step < 2 * done; ++step) {
      const int other = step % done * kSize;
      Complex overlap = 0;
      for (int i = 0; i < kSize; ++i) overlap += std::conj(matrix[other + i]) * row[i];
      for (int i = 0; i < kSize; ++i) row[i] -= overlap * matrix[other + i];
    }
    double weight = 0;
    for (const Complex entry : row) weight += std::abs(entry) * std::abs(entry);
    for (const Complex entry : row) matrix.push_back(entry / std::sqrt(weight));
  }
  return matrix;
}

void qft(Circuit& c, int n, PythonRandom& rng) {
  scramble(c, rng);
  for (int high = n - 1; high >= 0; --high) {
    c.append("h", {high});
    for (int low = high - 1; low >= 0; --low)
      c.append("cp", {low, high}, {std::ldexp(pi, low - high)});
  }
  for (int q = 0; q < n / 2; ++q) c.append("swap", {q, n - 1 - q});
}

void qv(Circuit& c, int n, PythonRandom& rng) {
  for (int layer = 0; layer < n; ++layer) {
    const std::vector<int> order = rng.permutation(n);
    for (int i = 1; i < n; i += 2) {
      c.append({.gate = "unitary", .qubits = {order[i - 1], order[i]}, .matrix = haar_4x4(rng)});
    }
  }
}

void rcs(Circuit& c, int n, PythonRandom& rng) {
  constexpr std::array kPattern{0, 1, 2, 3, 2, 3, 0, 1};
  const auto matchings = grid_matchings(n);
  std::vector<double> last_axis(n, -1);
  for (int cycle = 0; cycle < 20; ++cycle) {
    for (int q = 0; q < n; ++q) {
      std::vector<double> axes{0, pi / 2, pi / 4};
      std::erase(axes, last_axis[q]);
      last_axis[q] = axes[rng.permutation(static_cast<int>(axes.size())).front()];
      c.append("r", {q}, {pi / 2, last_axis[q]});
    }
    for (const auto& pair : matchings[kPattern[cycle % kPattern.size()]]) {
      c.append("fsim", pair, {pi / 2 + rng.angle() / 50, pi / 6 + rng.angle() / 50});
    }
  }
}

void qaoa(Circuit& c, int n, PythonRandom& rng) {
  const std::vector<int> ring = rng.permutation(n);
  const std::vector<int> partners = rng.permutation(n);
  Pairs edges;
  for (int i = 0; i < n; ++i) edges.push_back({ring[i], ring[(i + n - 1) % n]});
  for (int i = 1; i < n; i += 2) edges.push_back({partners[i - 1], partners[i]});
  std::vector<double> weights(edges.size());
  for (double& weight : weights) weight = 0.5 + rng.uniform();

  for (int q = 0; q < n; ++q) c.append("h", {q});
  for (int round = 0; round < 8; ++round) {
    const double gamma = rng.angle() / 2;
    const double beta = rng.angle() / 2;
    for (std::size_t e = 0; e < edges.size(); ++e) c.append("rzz", edges[e], {gamma * weights[e]});
    for (int q = 0; q < n; ++q) c.append("rx", {q}, {beta});
  }
}

void hea(Circuit& c, int n, PythonRandom& rng) {
  for (int layer = 0; layer < 12; ++layer) {
    for (int q = 0; q < n; ++q) {
      c.append("ry", {q}, {rng.angle()});
      c.append("rz", {q}, {rng.angle()});
    }
    cx_chain(c);
  }
}

void ising(Circuit& c, int n, PythonRandom& rng) {
  std::vector<GateSpec> step(n);
  for (const Pairs& matching : grid_matchings(n)) {
    for (const auto& pair : matching) step.push_back({"rzz", pair, {0.2 + 0.2 * rng.uniform()}});
  }
  for (int q = 0; q < n; ++q) step[q] = {"rx", {q}, {0.3 + 0.3 * rng.uniform()}};
  for (int repeat = 0; repeat < 12; ++repeat) {
    for (const GateSpec& gate : step) c.append(gate);
  }
}

// exp(-i angle P / 2) as a cx ladder, for P with `word` on the four ends and Z between the first
// two and between the last two.
void ladder_rotation(Circuit& c, const std::vector<int>& ends, std::string_view word,
                     double angle) {
  const auto change_basis = [&](double turn) {
    for (int i = 0; i < 4; ++i) {
      c.append(word[i] == 'x' ? GateSpec{"h", {ends[i]}} : GateSpec{"rx", {ends[i]}, {turn}});
    }
  };
  Pairs rungs;
  for (int q = ends[0]; q != ends[3]; q = rungs.back()[1]) {
    rungs.push_back({q, q == ends[1] ? ends[2] : q + 1});
  }
  change_basis(pi / 2);
  for (const auto& rung : rungs) c.append("cx", rung);
  c.append("rz", {ends[3]}, {angle});
  std::for_each(rungs.rbegin(), rungs.rend(), [&](const auto& rung) { c.append("cx", rung); });
  change_basis(-pi / 2);
}

void ucc(Circuit& c, int n, PythonRandom& rng) {
  scramble(c, rng);
  for (int excitation = 0; excitation < 12; ++excitation) {
    std::vector<int> ends = rng.permutation(n);
    ends.resize(4);
    std::ranges::sort(ends);
    const double theta = rng.angle() / 8;
    for (const char* word : {"xxxy", "xxyx"}) ladder_rotation(c, ends, word, theta);
    for (const char* word : {"xyxx", "yxxx", "yyyx", "yyxy"})
      ladder_rotation(c, ends, word, -theta);
    for (const char* word : {"yxyy", "xyyy"}) ladder_rotation(c, ends, word, theta);
  }
}

void adder(Circuit& c, int n, PythonRandom& rng) {
  scramble(c, rng);
  for (int addition = 0; addition < 6; ++addition) {
    const std::vector<int> w = rng.permutation(n);  // Carries at even places, addends at odd ones.
    int i = 0;
    for (; i + 2 < n; i += 2) {
      c.append("cx", {w[i + 2], w[i + 1]}).append("cx", {w[i + 2], w[i]});
      c.append("ccx", {w[i], w[i + 1], w[i + 2]});
    }
    for (i -= 2; i >= 0; i -= 2) {
      c.append("ccx", {w[i], w[i + 1], w[i + 2]});
      c.append("cx", {w[i + 2], w[i]}).append("cx", {w[i], w[i + 1]});
    }
  }
}

void cliffordt(Circuit& c, int n, PythonRandom& rng) {
  constexpr std::array kGates{"h", "s", "t", "cx", "cx"};
  scramble(c, rng);
  for (int i = 0; i < 50 * n; ++i) {
    const char* gate = kGates[static_cast<int>(5 * rng.uniform())];
    std::vector<int> qubits = rng.permutation(n);
    qubits.resize(find_gate(gate).num_qubits());
    c.append(gate, qubits);
  }
}

struct Family {
  std::string_view name;
  int min_qubits;
  void (*build)(Circuit&, int, PythonRandom&);
};

constexpr std::array<Family, 9> kFamilies{{{"qft", 1, qft},
                                           {"qv", 2, qv},
                                           {"rcs", 1, rcs},
                                           {"qaoa", 2, qaoa},
                                           {"hea", 1, hea},
                                           {"ising", 1, ising},
                                           {"ucc", 4, ucc},
                                           {"adder", 3, adder},
                                           {"cliffordt", 2, cliffordt}}};

}  // namespace

std::vector<std::string_view> family_names() {
  std::vector<std::string_view> names(kFamilies.size());
  std::ranges::transform(kFamilies, names.begin(), &Family::name);
  return names;
}

Circuit make_family(std::string_view name, int qubits, std::uint32_t seed) {
  const auto* family = std::ranges::find(kFamilies, name, &Family::name);
  if (family == kFamilies.end()) throw InputError(unknown_name("family", name, family_names()));
  if (qubits < family->min_qubits || qubits > kMaxFamilyQubits) {
    throw InputError("the family " + quote(name) + " takes " + std::to_string(family->min_qubits) +
                     " to " + count_of(kMaxFamilyQubits, "qubit") + ", but got " +
                     std::to_string(qubits));
  }
  Circuit circuit(qubits);
  PythonRandom rng(seed);
  family->build(circuit, qubits, rng);
  return circuit;
}

}  // namespace qstride
