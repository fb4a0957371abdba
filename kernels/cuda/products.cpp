#include "kernels/cuda/products.h"

#include <algorithm>
#include <optional>

#include "kernels/subspace.h"

namespace qstride::kernels::cuda {
namespace {

// Nothing if the guards fail on the whole rank.
std::optional<Product> as_product(const Pass& pass, const Step& step, Index rank) {
  std::vector<Parity> conditions = step.guards;
  for (const Parity coordinate : step.coordinates) conditions.push_back(coordinate ^ kNegated);
  Vectors free = unit_vectors(pass.address_bits);
  Index position = rank << pass.address_bits;
  for (const Parity condition : conditions) {
    const Index direction = keep_constant(free, condition);
    if (value_at(condition, position)) continue;
    if (direction == 0) return std::nullopt;
    position ^= direction;
  }
  const Vectors addresses = pass.position_addresses();
  Product product;
  product.origin = combine(addresses, position & low_bits(pass.address_bits));
  product.matrix = step.matrix;
  for (const Index place : step.directions) product.places.push_back(combine(addresses, place));
  Subspace columns;
  for (const Index column : free) columns.add(combine(addresses, column));
  product.columns = columns.reduced_rows();
  return product;
}

}  // namespace

std::vector<std::variant<Pass, Product>> cut_at_products(const Pass& pass, const Shape& shape) {
  // A tile of floats has twice the columns, and reads half the bytes of the matrix for them.
  const int least_width = kProductPlaceBits + (shape.precision == Precision::kSingle ? 2 : 0);
  const auto is_worth_it = [&](const Step& step) {
    return step.width() >= least_width &&
           pass.address_bits - step.width() - std::ssize(step.guards) >= kProductColumnBits;
  };
  std::vector<std::variant<Pass, Product>> parts;
  if (pass.needed || std::ranges::none_of(pass.steps, is_worth_it)) return parts;

  // The first part grows the state, and the last one rearranges it.
  Pass part = pass;
  part.steps.clear();
  part.source = {};
  const auto close_part = [&] {
    if (part.steps.empty() && part.source.empty() && part.live_bits == part.address_bits) return;
    parts.emplace_back(part);
    part.steps.clear();
    part.live_bits = part.address_bits;
  };
  for (const Step& step : pass.steps) {
    if (!is_worth_it(step)) {
      part.steps.push_back(step);
    } else if (const std::optional<Product> product = as_product(pass, step, shape.rank)) {
      close_part();
      parts.emplace_back(*product);
    }
  }
  part.source = pass.source;
  close_part();
  return parts;
}

}  // namespace qstride::kernels::cuda
