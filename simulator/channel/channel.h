// A quantum channel, or a batch of them, and its algebra. forms.h makes one.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "gates/action.h"
#include "gates/errors.h"
#include "simulator/channel/determinants.h"

namespace qstride::channel {

// Any linear map on 1 to kMaxChannelQubits qubits that keeps matrices Hermitian, so also the
// inverse of a channel. It never changes, and copies share their numbers. Where a call takes two
// batches, their shapes are equal or one is empty. Calls throw InputError or ResourceError.
class Channel {
 public:
  // Takes what real_form() gave.
  explicit Channel(Array<double> matrices, std::optional<Determinants> known = {});

  static Channel identity(int num_qubits, const Shape& shape = {});

  // Channels of one width and shape, along a new first axis.
  static Channel stack(std::span<const Channel> channels);

  int num_qubits() const { return num_qubits_; }
  const Shape& shape() const { return shape_; }
  std::int64_t count() const { return volume(shape_); }
  std::int64_t dimension() const { return std::int64_t{1} << num_qubits_; }
  std::int64_t order() const { return dimension() * dimension(); }

  // (..., 4^k, 4^k): the map on Re X + Im X of Hermitian X, with its columns stacked. It is similar
  // to the superoperator.
  const Array<double>& real_form() const;

  // Worked out once. That of a composition, a power, a tensor product or an inverse comes from its
  // factors', so it stays exact where the product's matrix has lost its small directions.
  const Determinants& slogdet() const;

  // Along the first axis.
  Channel at(std::int64_t index) const;

  // This and then `next`, whose qubit i is qubits[i] of this. Without any, it has the same width.
  Channel compose(const Channel& next, std::span<const int> qubits = {}) const;
  Channel power(int exponent) const;
  Channel inverse() const;

  // `low` takes the lowest qubits, and this those above.
  Channel tensor(const Channel& low) const;

  // What the other qubits go through if these start in a density matrix, by default the fully mixed
  // one, and are thrown away. qubits[0] is the lowest bit of its indices.
  Channel partial_trace(std::span<const int> qubits,
                        const std::optional<ArrayView<Complex>>& state = {}) const;

  // To density matrices (..., 2^k, 2^k).
  Array<Complex> apply(const ArrayView<Complex>& states) const;

 private:
  struct Contents;
  struct Factor;

  Channel(Array<double> matrices, std::vector<Factor> factors);
  bool is_product() const;  // Or has been.

  std::shared_ptr<Contents> contents_;
  int num_qubits_;
  Shape shape_;
};

// The k of numbers (..., base^k, base^k), behind `axes` axes at least. Throws InputError.
int width_of_matrices(const Shape& shape, int base, const std::string& what, std::size_t axes = 0);

}  // namespace qstride::channel

namespace qstride {
using channel::Channel;
}  // namespace qstride
