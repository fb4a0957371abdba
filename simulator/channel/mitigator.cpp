// Gathers readout errors into blocks, and inverts them.
#include "simulator/channel/mitigator.h"

#include <cmath>
#include <map>

#include "circuits/noise/matcher.h"
#include "circuits/outline.h"
#include "circuits/rules.h"
#include "gates/spelling.h"
#include "simulator/channel/determinants.h"
#include "simulator/tensor/operations.h"

namespace qstride::channel {

Mitigator::Mitigator(int num_bits, const std::vector<ReadoutErrorOp>& errors)
    : num_bits_(num_bits), errors_(errors) {
  check_count("the number of bits", num_bits, 1, kMaxClbits);
  std::vector<int> block_of(num_bits, -1);
  std::vector<std::vector<double>> matrices;
  for (const auto& [error, bits, variable] : errors) {
    check_indices("bit", num_bits, bits);
    check_count("the number of bits of a matrix", static_cast<int>(bits.size()), error->num_bits(),
                error->num_bits());
    const int known = block_of[bits[0]];
    if (known >= 0 && blocks_[known].bits == bits) {
      const std::int64_t size = std::int64_t{1} << bits.size();
      const std::vector<double> earlier = matrices[known];
      tensor::contract("ab,bc->ac",
                       {tensor::view(earlier.data(), {size, size}),
                        tensor::view(error->matrix().data(), {size, size})},
                       tensor::view(matrices[known].data(), {size, size}));
      continue;
    }
    for (const int bit : bits) {
      if (std::exchange(block_of[bit], static_cast<int>(blocks_.size())) < 0) continue;
      throw InputError("bit " + std::to_string(bit) +
                       " has readout errors on different lists of bits; join them in one matrix");
    }
    blocks_.push_back({bits, {}});
    matrices.push_back(error->matrix());
  }

  std::map<int, std::vector<std::size_t>> by_width;
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    by_width[static_cast<int>(blocks_[i].bits.size())].push_back(i);
  }
  for (const auto& [width, members] : by_width) {
    const std::int64_t size = std::int64_t{1} << width;
    Array<double> batch({std::ssize(members), size, size});
    double* next = batch.data();
    for (const std::size_t member : members) next = std::ranges::copy(matrices[member], next).out;
    Array<double> inverses(batch.shape());
    const Determinants each = determinants_of(batch.view(), inverses.data());
    for (std::int64_t i = 0; i < std::ssize(members); ++i) {
      mean_log_abs_ += std::ldexp(each.log_abs[i], -width);
      sign_ = (width == num_bits ? each.sign[i] : std::abs(each.sign[i])) * sign_;
      if (each.sign[i] == 0) continue;
      const double* inverse = &inverses[i * size * size];
      blocks_[members[i]].inverse.assign(inverse, inverse + size * size);
    }
  }
  for (int bit = 0; bit < num_bits; ++bit) {
    if (block_of[bit] < 0) blocks_.push_back({{bit}, {1, 0, 0, 1}});
  }
}

Mitigator Mitigator::of_model(const NoiseModel& model, const std::vector<int>& qubits) {
  check_indices("qubit", kMaxCircuitQubits, qubits);
  std::map<int, int> bits;
  for (const int qubit : qubits) bits.emplace(qubit, static_cast<int>(bits.size()));
  return {static_cast<int>(qubits.size()), noise::Matcher(model).readout(std::move(bits), kClbits)};
}

Mitigator Mitigator::of_circuit(const Circuit& circuit) {
  const Outline outline(circuit);
  for (std::size_t i = 0; i < circuit.ops().size(); ++i) {
    if (std::holds_alternative<ReadoutErrorOp>(circuit.ops()[i]) && !outline.is_final(i, 0)) {
      throw InputError(circuit.place_of(i) +
                       ": this readout error is in a block, or the circuit goes on to use its "
                       "bits, so it cannot be undone in the counts");
    }
  }
  std::vector<ReadoutErrorOp> errors;
  for (const std::size_t op : outline.final_readout_errors()) {
    errors.push_back(std::get<ReadoutErrorOp>(circuit.ops()[op]));
  }
  return {outline.writes_clbits() ? circuit.num_clbits() : circuit.num_qubits(), errors};
}

double Mitigator::log_abs() const { return std::ldexp(mean_log_abs_, num_bits_); }

}  // namespace qstride::channel
