#include "simulator/schedule/restore.h"

#include <bit>

#include "kernels/subspace.h"

namespace qstride::schedule {

namespace {

// Settling address bit b means moving the amplitudes at which it differs from qubit b by one
// direction, which has bit b and no bit that is settled already. So it takes one tile dimension.
class Sorter {
 public:
  Sorter(const QubitMap& map, const PassLimits& limits) : limits_(limits), qubits_(map.parities) {
    open_pass();
  }

  void settle(int position) {
    const Parity wrong = qubits_[position] ^ bit(position);
    if (wrong == 0) return;
    Index direction = bit(position);
    for (int other = 0; flips(wrong, direction); ++other) {
      if (qubits_[other] != bit(other)) direction = bit(position) | bit(other);
    }
    if (!tile_.contains(direction) && tile_.dimension() == limits_.tile_bits) close_pass();
    tile_.add(direction);
    moved_ = true;
    follow_move(qubits_, wrong, direction);
    follow_move(origin_, wrong, direction);
  }

  std::vector<Pass> finish() {
    if (moved_) close_pass();
    return passes_;
  }

 private:
  void open_pass() {
    tile_ = Subspace(unit_vectors(limits_.run_bits));
    origin_ = unit_vectors(qubits_.size());
    moved_ = false;
  }

  void close_pass() {
    for (int position = 0; tile_.dimension() < limits_.tile_bits; ++position) {
      tile_.add(bit(position));
    }
    Pass& pass = passes_.emplace_back();
    pass.address_bits = pass.live_bits = qubits_.size();
    pass.tile.append(tile_.reduced_rows());
    const Vectors addresses = pass.position_addresses();
    for (const Index column : pass.tile) {
      pass.source.push_back(pull_back(combine(origin_, std::bit_floor(column)), addresses));
    }
    open_pass();
  }

  const PassLimits& limits_;
  Vectors qubits_;  // The value of each qubit at an address.
  Vectors origin_;  // Each bit of the address that an amplitude had when this pass began.
  Subspace tile_;
  bool moved_ = false;
  std::vector<Pass> passes_;
};

}  // namespace

std::vector<Pass> plan_restore(const QubitMap& map, const PassLimits& limits) {
  Sorter sorter(map, limits);
  for (int position = map.size() - 1; position >= 0; --position) sorter.settle(position);
  return sorter.finish();
}

}  // namespace qstride::schedule
