// What a Channel holds, and how its determinant follows it through products.
#include "simulator/channel/channel.h"

#include <array>
#include <cmath>

#include "circuits/rules.h"
#include "gates/spelling.h"
#include "simulator/channel/contents.h"

namespace qstride::channel {
namespace {

constexpr std::array kFigures{&Determinants::sign, &Determinants::log_abs,
                              &Determinants::condition};

template <class T>
Array<T> slice_of(const Array<T>& array, std::int64_t index) {
  const Shape rest(array.shape().begin() + 1, array.shape().end());
  return Array<T>(ArrayView<T>{array.data() + index * volume(rest), rest});
}

// Of the array that `part` finds in each channel.
template <class Part>
auto stacked(std::span<const Channel> channels, const Part& part) {
  std::remove_cvref_t<decltype(part(channels[0]))> all(
      joined({std::ssize(channels)}, part(channels[0]).shape()));
  auto* next = all.data();
  for (const Channel& each : channels) next = std::ranges::copy(part(each), next).out;
  return all;
}

}  // namespace

int width_of_matrices(const Shape& shape, int base, const std::string& what, std::size_t axes) {
  if (shape.size() >= axes + 2 && shape.back() == shape[shape.size() - 2]) {
    std::int64_t order = base;
    for (int qubits = 1; qubits <= kMaxChannelQubits; ++qubits, order *= base) {
      if (order == shape.back()) return qubits;
    }
  }
  const std::string order = std::to_string(base) + "^k";
  throw InputError(what + " has the shape " + shape_text(shape) + ", but must have (..., " +
                   (axes > 0 ? "count, " : "") + order + ", " + order + ") for k from 1 to " +
                   count_of(kMaxChannelQubits, "qubit"));
}

Channel::Channel(Array<double> matrices, std::optional<Determinants> known)
    : contents_(std::make_shared<Contents>()),
      num_qubits_(width_of_matrices(matrices.shape(), 4, "the matrix")),
      shape_(without_last(matrices.shape(), 2)) {
  for (const auto figure : kFigures) {
    if (known && ((*known).*figure).shape() != shape_) {
      throw InputError("the determinants must have the batch's shape, " + shape_text(shape_));
    }
  }
  contents_->matrices = std::move(matrices);
  contents_->is_product = known.has_value();
  contents_->determinants = std::move(known);
}

Channel::Channel(Array<double> matrices, std::vector<Factor> factors)
    : Channel(std::move(matrices)) {
  // A factor lets go of its own, so that a long product keeps no more than its last step alive.
  for (const Factor& factor : factors) {
    if (factor.channel.is_product()) factor.channel.slogdet();
  }
  contents_->is_product = true;
  contents_->factors = std::move(factors);
}

Channel Channel::identity(int num_qubits, const Shape& shape) {
  check_count("the number of qubits", num_qubits, 1, kMaxChannelQubits);
  const std::int64_t order = std::int64_t{1} << (2 * num_qubits);
  const auto all = [&](double value) { return tabulate(shape, [=](auto) { return value; }); };
  const auto entry = [&](std::int64_t i) {
    return i % (order * order) % (order + 1) == 0 ? 1.0 : 0.0;
  };
  return Channel(tabulate(joined(shape, {order, order}), entry),
                 Determinants{all(1), all(0), all(1)});
}

Channel Channel::stack(std::span<const Channel> channels) {
  if (channels.empty()) throw InputError("stack takes at least 1 channel");
  const Shape& first = channels[0].real_form().shape();
  for (const Channel& each : channels) {
    if (each.real_form().shape() == first) continue;
    throw InputError("channel " + std::to_string(&each - channels.data()) +
                     " has matrices of the shape " + shape_text(each.real_form().shape()) +
                     ", but the first has " + shape_text(first));
  }
  std::optional<Determinants> known;
  if (std::ranges::any_of(channels, &Channel::is_product)) {
    known.emplace();
    for (const auto figure : kFigures) {
      (*known).*figure = stacked(
          channels, [&](const Channel& each) -> const auto& { return each.slogdet().*figure; });
    }
  }
  return Channel(stacked(
                     channels, [](const Channel& each) -> const auto& { return each.real_form(); }),
                 std::move(known));
}

Channel Channel::at(std::int64_t index) const {
  if (shape_.empty() || index < 0 || index >= shape_[0]) {
    throw InputError("a batch of the shape " + shape_text(shape_) + " has no element " +
                     std::to_string(index));
  }
  std::optional<Determinants> known;
  if (is_product()) {
    known.emplace();
    for (const auto figure : kFigures) (*known).*figure = slice_of(slogdet().*figure, index);
  }
  return Channel(slice_of(real_form(), index), std::move(known));
}

const Array<double>& Channel::real_form() const { return contents_->matrices; }
bool Channel::is_product() const { return contents_->is_product; }

const Determinants& Channel::slogdet() const {
  Contents& own = *contents_;
  const std::scoped_lock lock(own.mutex);
  if (own.determinants) return *own.determinants;
  if (own.factors.empty()) {
    return own.determinants.emplace(determinants_of(own.matrices.view()));
  }
  const auto all = [&](double value) { return tabulate(shape_, [=](auto) { return value; }); };
  Determinants total{all(1), all(0), all(1)};
  for (const auto& [channel, exponent] : own.factors) {
    const Determinants& part = channel.slogdet();
    const std::int64_t step = channel.shape().empty() ? 0 : 1;
    for (std::int64_t i = 0, j = 0; i < total.sign.size(); ++i, j += step) {
      total.sign[i] *= exponent % 2 == 0 ? std::abs(part.sign[j]) : part.sign[j];
      total.sign[i] += 0.0;  // Turns -0 into 0.
      total.log_abs[i] += exponent * part.log_abs[j];
      total.condition[i] = std::max(total.condition[i], part.condition[j]);
    }
  }
  own.factors.clear();
  return own.determinants.emplace(std::move(total));
}

}  // namespace qstride::channel
