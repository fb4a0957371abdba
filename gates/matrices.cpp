#include "gates/matrices.h"

#include <cmath>
#include <numbers>

namespace qstride::matrices {
namespace {

using Angles = std::span<const double>;
using Out = std::vector<Complex>;

constexpr Complex kI{0, 1};
constexpr Complex kMinusI{0, -1};
constexpr double kRoot = std::numbers::sqrt2 / 2;

Complex cis(double angle) { return {std::cos(angle), std::sin(angle)}; }

// The two coefficients of exp(-i theta P / 2) = c + w P, and the sine itself.
struct Half {
  explicit Half(double theta) : c(std::cos(theta / 2)), sine(std::sin(theta / 2)), w(0, -sine) {}
  double c;
  double sine;
  Complex w;
};

}  // namespace

void gphase(Angles a, Out& out) { out = {cis(a[0])}; }
void id(Angles /*a*/, Out& out) { out = {1, 1}; }
void z(Angles /*a*/, Out& out) { out = {1, -1}; }
void s(Angles /*a*/, Out& out) { out = {1, kI}; }
void sdg(Angles /*a*/, Out& out) { out = {1, kMinusI}; }
void t(Angles /*a*/, Out& out) { out = {1, {kRoot, kRoot}}; }
void tdg(Angles /*a*/, Out& out) { out = {1, {kRoot, -kRoot}}; }
void p(Angles a, Out& out) { out = {1, cis(a[0])}; }

void rz(Angles a, Out& out) {
  const Complex odd = cis(a[0] / 2);
  out = {std::conj(odd), odd};
}

void rzz(Angles a, Out& out) {
  const Complex odd = cis(a[0] / 2);
  out = {std::conj(odd), odd, odd, std::conj(odd)};
}

void x(Angles /*a*/, Out& out) { out = {0, 1, 1, 0}; }
void y(Angles /*a*/, Out& out) { out = {0, kMinusI, kI, 0}; }
void h(Angles /*a*/, Out& out) { out = {kRoot, kRoot, kRoot, -kRoot}; }
void sx(Angles /*a*/, Out& out) { out = {{0.5, 0.5}, {0.5, -0.5}, {0.5, -0.5}, {0.5, 0.5}}; }
void sxdg(Angles /*a*/, Out& out) { out = {{0.5, -0.5}, {0.5, 0.5}, {0.5, 0.5}, {0.5, -0.5}}; }

void rx(Angles a, Out& out) {
  const auto [c, sine, w] = Half(a[0]);
  out = {c, w, w, c};
}

void ry(Angles a, Out& out) {
  const auto [c, sine, w] = Half(a[0]);
  out = {c, -sine, sine, c};
}

void r(Angles a, Out& out) {
  const auto [c, sine, w] = Half(a[0]);
  const Complex phi = cis(a[1]);
  out = {c, w * std::conj(phi), w * phi, c};
}

// Phases are multiplied, not added: a sum of angles could round, or overflow, out of unitarity.
void u(Angles a, Out& out) {
  const auto [c, sine, w] = Half(a[0]);
  const Complex phi = cis(a[1]);
  const Complex lam = cis(a[2]);
  out = {c, -sine * lam, sine * phi, c * phi * lam};
}

void u2(Angles a, Out& out) {
  const Complex phi = cis(a[0]);
  const Complex lam = cis(a[1]);
  out = {kRoot, -kRoot * lam, kRoot * phi, kRoot * phi * lam};
}

void phased_u(Angles a, Out& out) {
  u(a, out);
  const Complex gamma = cis(a[3]);
  for (Complex& entry : out) entry *= gamma;
}

// clang-format off
void swap(Angles /*a*/, Out& out) {
  out = {1, 0, 0, 0,
         0, 0, 1, 0,
         0, 1, 0, 0,
         0, 0, 0, 1};
}

void iswap(Angles /*a*/, Out& out) {
  out = {1, 0,  0,  0,
         0, 0,  kI, 0,
         0, kI, 0,  0,
         0, 0,  0,  1};
}

void dcx(Angles /*a*/, Out& out) {
  out = {1, 0, 0, 0,
         0, 0, 0, 1,
         0, 1, 0, 0,
         0, 0, 1, 0};
}

void ecr(Angles /*a*/, Out& out) {
  const Complex j{0, kRoot};
  out = {0,     kRoot, 0,     j,
         kRoot, 0,     -j,    0,
         0,     j,     0,     kRoot,
         -j,    0,     kRoot, 0};
}

void rxx(Angles a, Out& out) {
  const auto [c, sine, w] = Half(a[0]);
  out = {c, 0, 0, w,
         0, c, w, 0,
         0, w, c, 0,
         w, 0, 0, c};
}

void ryy(Angles a, Out& out) {
  const auto [c, sine, w] = Half(a[0]);
  out = {c,  0, 0, -w,
         0,  c, w, 0,
         0,  w, c, 0,
         -w, 0, 0, c};
}

void rzx(Angles a, Out& out) {
  const auto [c, sine, w] = Half(a[0]);
  out = {c, 0,  w, 0,
         0, c,  0, -w,
         w, 0,  c, 0,
         0, -w, 0, c};
}

void xx_plus_yy(Angles a, Out& out) {
  const auto [c, sine, w] = Half(a[0]);
  const Complex beta = cis(a[1]);
  out = {1, 0,        0,                   0,
         0, c,        w * std::conj(beta), 0,
         0, w * beta, c,                   0,
         0, 0,        0,                   1};
}

void xx_minus_yy(Angles a, Out& out) {
  const auto [c, sine, w] = Half(a[0]);
  const Complex beta = cis(a[1]);
  out = {c,        0, 0, w * std::conj(beta),
         0,        1, 0, 0,
         0,        0, 1, 0,
         w * beta, 0, 0, c};
}

void fsim(Angles a, Out& out) {
  const double c = std::cos(a[0]);
  const Complex w{0, -std::sin(a[0])};
  out = {1, 0, 0, 0,
         0, c, w, 0,
         0, w, c, 0,
         0, 0, 0, cis(-a[1])};
}

void rccx_core(Angles /*a*/, Out& out) {
  out = {1, 0,  0,  0,
         0, 0,  0,  kMinusI,
         0, 0,  -1, 0,
         0, kI, 0,  0};
}

void rcccx_core(Angles /*a*/, Out& out) {
  out = {kI, 0,  0,       0,
         0,  0,  0,       1,
         0,  0,  kMinusI, 0,
         0,  -1, 0,       0};
}
// clang-format on

}  // namespace qstride::matrices
