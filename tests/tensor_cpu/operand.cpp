#include "tests/tensor_cpu/operand.h"

#include <gtest/gtest.h>

#include <Eigen/Core>
#include <algorithm>

namespace qstride::kernels::tensor::cpu::test {
namespace {

template <class Visit>
auto with_real(Type type, const Visit& visit) {
  if (real_type(type) == Type::kFloat16) return visit(Eigen::half());
  return real_type(type) == Type::kFloat32 ? visit(0.0F) : visit(0.0);
}

}  // namespace

Axes random_axes(Random& random, int most_axes, std::int64_t most) {
  const bool qubits = below(random, 6) == 0;
  Axes axes;
  for (int left = below(random, qubits ? 4 * most_axes : most_axes + 1); left > 0 && most > 1;
       --left) {
    const double share = std::uniform_real_distribution(0.3, 1.4)(random) / left;
    auto extent = static_cast<std::int64_t>(std::pow(most, share));
    if (below(random, 3) == 0) extent -= extent % 8;
    axes.push_back({qubits ? 2 : std::clamp<std::int64_t>(extent, 2, most)});
    most /= axes.back().extent;
  }
  return axes;
}

void random_layout(Random& random, Operand operand, const std::vector<Axes*>& groups) {
  std::vector<Axis*> order;
  for (Axes* group : groups) {
    for (Axis& axis : *group) order.push_back(&axis);
  }
  if (below(random, 3) != 0) std::ranges::shuffle(order, random);
  Offset stride = below(random, 12) == 0 ? 2 : 1;
  for (Axis* axis : order) {
    const int odd = below(random, 16);
    if (odd == 0 && operand != kD) continue;
    axis->strides[operand] = odd == 1 ? -stride : stride;
    stride = stride * axis->extent + (odd == 2 ? 1 : 0);
  }
}

Axes joined(const std::vector<Axes>& groups) {
  Axes all;
  for (const Axes& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

void walk(const Axes& axes, const std::function<void(const Position&)>& visit, Position start) {
  std::vector<std::int64_t> digits(axes.size());
  for (std::int64_t left = volume(axes); left > 0; --left) {
    visit(start);
    for (std::size_t i = 0; i < axes.size(); ++i) {
      start = start + axes[i].strides;
      if (++digits[i] < axes[i].extent) break;
      digits[i] = 0;
      for (int x = kA; x <= kD; ++x) start[x] -= axes[i].extent * axes[i].strides[x];
    }
  }
}

Array::Array(Random& random, Type type, const Axes& axes, Operand operand) : type_(type) {
  for (const Axis& axis : axes) {
    const Offset reach = (axis.extent - 1) * axis.strides[operand];
    size_ += std::abs(reach);
    origin_ -= std::min<Offset>(reach, 0);
  }
  bytes_.resize(size_ * element_bytes(type));
  for (Offset i = 0; i < size_; ++i) {
    const std::uint64_t bits = random();
    set(i - origin_, Number(bits % 17, (bits >> 32) % 17) / 8.0 - Number(1, 1));
  }
}

Number Array::get(Offset offset) const {
  return with_real(type_, [&]<class Real>(Real) {
    const auto* at =
        reinterpret_cast<const Real*>(&bytes_[(origin_ + offset) * element_bytes(type_)]);
    return Number(static_cast<double>(at[0]), is_complex(type_) ? static_cast<double>(at[1]) : 0);
  });
}

void Array::set(Offset offset, Number value) {
  with_real(type_, [&]<class Real>(Real) {
    auto* at = reinterpret_cast<Real*>(&bytes_[(origin_ + offset) * element_bytes(type_)]);
    at[0] = static_cast<Real>(value.real());
    if (is_complex(type_)) at[1] = static_cast<Real>(value.imag());
  });
}

bool Array::near(const Array& expected, double roundings) const {
  const double tolerance = roundings * with_real(type_, []<class Real>(Real) {
                             return static_cast<double>(std::numeric_limits<Real>::epsilon());
                           });
  for (Offset i = -origin_; i < size_ - origin_; ++i) {
    const Number got = get(i);
    const Number want = expected.get(i);
    if (got == want || (std::isnan(std::norm(got)) && std::isnan(std::norm(want)))) continue;
    if (std::abs(got - want) / (1 + std::abs(want)) <= tolerance) continue;
    ADD_FAILURE() << "element " << i << " is " << got << ", not " << want;
    return false;
  }
  return true;
}

}  // namespace qstride::kernels::tensor::cpu::test
