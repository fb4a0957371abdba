// A Channel's products, inverse and partial trace, and its action on states.
#include <bit>
#include <cmath>

#include "circuits/rules.h"
#include "gates/spelling.h"
#include "gates/unitary.h"
#include "simulator/channel/contents.h"
#include "simulator/channel/forms.h"
#include "simulator/channel/real_form.h"
#include "simulator/channel/recent_plans.h"
#include "simulator/channel/superoperator.h"

namespace qstride::channel {
namespace {

Array<Complex> room_for(const Shape& batch, int qubits) {
  const std::int64_t order = std::int64_t{1} << (2 * qubits);
  return Array<Complex>(joined(batch, {order, order}));
}

Array<double> times(const Array<double>& a, const Array<double>& b) {
  const std::int64_t order = a.shape().back();
  const auto flat = [&](auto& all) {
    return tensor::view(all.data(), {all.size() / (order * order), order, order});
  };
  Array<double> product(a.shape().size() > 2 ? a.shape() : b.shape());
  contract_again("nab,nbc->nac", {flat(a), flat(b)}, flat(product));
  return product;
}

// The copies of a channel's spectrum when so many qubits stand by.
int copies(int idle_qubits) { return 1 << (2 * idle_qubits); }

void check_state(const ArrayView<Complex>& state, std::int64_t size) {
  if (state.shape != Shape{size, size}) {
    throw InputError("the state has the shape " + shape_text(state.shape) +
                     ", but the density matrix of those qubits has " + shape_text({size, size}));
  }
  Complex trace = 0;
  bool hermitian = true;
  for (std::int64_t r = 0; r < size; ++r) {
    trace += state.data[r * size + r];
    for (std::int64_t c = 0; c <= r; ++c) {
      hermitian &= std::abs(state.data[r * size + c] - std::conj(state.data[c * size + r])) < 1e-12;
    }
  }
  if (!hermitian || std::abs(trace - 1.0) > kUnitaryTolerance) {
    throw InputError("the state is no density matrix: it must be Hermitian, with the trace 1");
  }
}

}  // namespace

Channel Channel::compose(const Channel& next, std::span<const int> qubits) const {
  const std::vector<int> all = first_qubits(num_qubits_);
  if (qubits.empty()) qubits = all;
  check_indices("qubit", num_qubits_, qubits);
  if (std::ssize(qubits) != next.num_qubits_) {
    throw InputError("the next channel acts on " + count_of(next.num_qubits_, "qubit") +
                     ", but is given " + std::to_string(qubits.size()) +
                     "; list those on which it acts");
  }
  const Shape batch = common_shape(shape_, next.shape_);
  std::vector<Factor> factors{{*this}, {next, copies(num_qubits_ - next.num_qubits_)}};
  if (std::ranges::equal(qubits, all)) {
    return {times(next.real_form(), real_form()), std::move(factors)};
  }
  // The real form is no tensor product of its qubits' parts, as the superoperator is.
  Array<Complex> product = room_for(batch, num_qubits_);
  compose_superoperators({to_superoperator(*this).data(), num_qubits_, count()},
                         {to_superoperator(next).data(), next.num_qubits_, next.count()}, qubits,
                         product.data());
  return {to_real_form(product.view(), num_qubits_), std::move(factors)};
}

Channel Channel::power(int exponent) const {
  if (exponent == 0) return identity(num_qubits_, shape_);
  const Channel base = exponent < 0 ? inverse() : *this;
  const auto steps = static_cast<std::uint64_t>(std::abs(std::int64_t{exponent}));
  Array<double> product = base.real_form();
  for (std::uint64_t bit = std::bit_floor(steps) / 2; bit != 0; bit /= 2) {
    product = times(product, product);
    if ((steps & bit) != 0) product = times(product, base.real_form());
  }
  return {std::move(product), std::vector<Factor>{{*this, exponent}}};
}

Channel Channel::inverse() const {
  Array<double> inverses(real_form().shape());
  Determinants own = determinants_of(real_form().view(), inverses.data());
  check_regular(own, "the channel");
  for (std::int64_t i = 0; i < count(); ++i) own.log_abs[i] = 0 - own.log_abs[i];
  return Channel(std::move(inverses), std::move(own));
}

Channel Channel::tensor(const Channel& low) const {
  const int width = num_qubits_ + low.num_qubits_;
  check_count("the number of qubits of the tensor product", width, 1, kMaxChannelQubits);
  const Shape batch = common_shape(shape_, low.shape_);
  const std::int64_t h = dimension();
  const std::int64_t l = low.dimension();
  const std::int64_t wide = order() * low.order();
  const Array<Complex> highs = to_superoperator(*this);
  const Array<Complex> lows = to_superoperator(low);
  Array<double> product(joined(batch, {wide, wide}));
  // A few at a time, so that the complex products stay in the cache.
  split(volume(batch), 4 * wide * wide, [&](std::int64_t first, std::int64_t last) {
    const std::int64_t n = last - first;
    const auto part_of = [&](const Array<Complex>& all, std::int64_t d) {
      const bool shared = all.shape().size() == 2;
      return tensor::view(&all[shared ? 0 : first * d * d * d * d], {shared ? 1 : n, d, d, d, d});
    };
    Array<Complex> part = room_for({n}, width);
    contract_again("nABCD,nabcd->nAaBbCcDd", {part_of(highs, h), part_of(lows, l)},
                   tensor::view(part.data(), {n, h, l, h, l, h, l, h, l}), {}, 1);
    to_real_form(part.data(), width, n, &product[first * wide * wide]);
  });
  return {std::move(product), {{*this, copies(low.num_qubits_)}, {low, copies(num_qubits_)}}};
}

Channel Channel::partial_trace(std::span<const int> qubits,
                               const std::optional<ArrayView<Complex>>& state) const {
  check_indices("qubit", num_qubits_, qubits);
  if (std::ssize(qubits) == num_qubits_) throw InputError("a partial trace must leave a qubit");
  if (qubits.empty()) return *this;
  const std::int64_t size = std::int64_t{1} << qubits.size();
  if (state) check_state(*state, size);
  std::vector<Complex> mixed(size * size);
  for (std::int64_t i = 0; i < size; ++i) mixed[i * size + i] = 1 / static_cast<double>(size);

  std::vector<int> kept = first_qubits(num_qubits_);
  tensor::Modes whole = bit_modes(kept);
  tensor::Modes environment;
  for (const Part part : {kInputRow, kInputColumn}) {
    for (std::size_t i = qubits.size(); i-- > 0;) environment.push_back(bit_mode(part, qubits[i]));
  }
  for (const int qubit : qubits) {
    std::erase(kept, qubit);
    std::ranges::replace(whole, bit_mode(kOutputColumn, qubit), bit_mode(kOutputRow, qubit));
  }
  const auto width = static_cast<int>(kept.size());
  Array<Complex> rest = room_for(shape_, width);
  tensor::contract({{whole, environment}, bit_modes(kept)},
                   {tensor::view(to_superoperator(*this).data(), bit_extents(count(), num_qubits_)),
                    tensor::view(state ? state->data : mixed.data(), Shape(environment.size(), 2))},
                   tensor::view(rest.data(), bit_extents(count(), width)));
  return Channel(to_real_form(rest.view(), width));
}

Array<Complex> Channel::apply(const ArrayView<Complex>& states) const {
  const std::int64_t d = dimension();
  const Shape& given = states.shape;
  if (given.size() < 2 || given.back() != d || given[given.size() - 2] != d) {
    throw InputError("the state has the shape " + shape_text(given) + ", but a channel on " +
                     count_of(num_qubits_, "qubit") + " takes density matrices of " +
                     shape_text({d, d}));
  }
  const Shape own = without_last(given, 2);
  const Shape batch = common_shape(shape_, own);
  Array<Complex> result(joined(batch, {d, d}));
  contract_again("nabcd,ndc->nba",
                 {tensor::view(to_superoperator(*this).data(), {count(), d, d, d, d}),
                  tensor::view(states.data, {volume(own), d, d})},
                 tensor::view(result.data(), {volume(batch), d, d}));
  return result;
}

}  // namespace qstride::channel
