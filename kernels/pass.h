// The pass program: what the scheduler asks of a back end. It is plain data, names no gate, and
// keeps its structure (Pass) apart from its numbers (Coefficients).
//
// A pass reads the state once and writes it once. It cuts the 2^address_bits amplitudes into
// tiles, and takes each tile through a list of steps while the tile is in fast memory.
//
// Inside a pass an amplitude is named by its *position*: the low T = tile.size() bits are its cell
// in the tile, the next address_bits - T bits are the tile's number, and any higher bits are those
// of the rank. Every Parity and direction below is over positions.
#pragma once

#include <algorithm>
#include <complex>
#include <cstddef>
#include <optional>
#include <vector>

#include "kernels/bits.h"
#include "kernels/short_list.h"

namespace qstride::kernels {

using Complex = std::complex<double>;

inline constexpr int kMaxTileBits = 18;
inline constexpr int kMaxStepWidth = 10;
inline constexpr int kMaxFusedWidth = 4;  // A wider step has a matrix, no selectors and no tables.
inline constexpr int kMaxSelectors = 10;
inline constexpr int kMaxTables = 8;
inline constexpr int kMaxTableSelectorsPerStep = 32;

// One of 2^selectors.size() equally long arrays, stored one after another from `offset` in the
// coefficients. An amplitude uses the array numbered value_at(selectors, position).
struct Choice {
  ShortList<Parity, kMaxSelectors> selectors;
  std::size_t offset = 0;

  // A matrix wider than kMaxFusedWidth may stay where its owner keeps it, unless the pass has
  // patches or a Binding. It then serves every row, and has no part in the coefficients.
  const Complex* lent = nullptr;

  const Complex* in(const Complex* values) const {
    return lent != nullptr ? lent : values + offset;
  }
};

// A step cuts the tile into columns of 2^k amplitudes, k = directions.size() >= 0: those that
// differ by sums of the directions. An amplitude's place in its column is
// value_at(coordinates, position); directions[i] flips coordinates[i] and no other parity of the
// step, so selectors and guards are constant along a column.
//
// Each column at which every guard is 1 is multiplied, place by place, by one array of 2^k
// numbers from each table, and then by the matrix, if there is one: 4^k numbers, row by row.
struct Step {
  ShortList<Index, kMaxStepWidth> directions;  // Each is below 2^T.
  ShortList<Parity, kMaxStepWidth> coordinates;
  std::vector<Parity> guards;
  std::vector<Choice> tables;
  bool has_matrix = false;
  Choice matrix;

  int width() const { return directions.size(); }
};

// The tile numbers origin ^ combine(columns, i).
struct TileNumbers {
  Index origin = 0;
  Vectors columns;
};

struct Pass {
  int address_bits = 0;

  // The state grows as it is used: addresses from 2^live_bits up hold nothing yet and read as
  // zero. With live_bits == 0 nothing is read, and the state is 1 at address 0 of rank 0.
  // Otherwise live_bits >= T.
  int live_bits = 0;

  // The address of a position is combine(tile, cell) ^ deposit(number, outer_mask()). The columns
  // ascend, and the highest bit of each is set in no other. The first few are 1, 2, 4, ...
  ShortList<Index, kMaxTileBits> tile;

  std::vector<Step> steps;

  // The store may rearrange a tile: the address of a position receives the amplitude of the cell
  // value_at(source, position) of the same tile. Empty if each amplitude goes back where it was.
  ShortList<Parity, kMaxTileBits> source;

  // False if a step may change the norm of a tile.
  bool unitary = true;
  // Whether, even so, no amplitude's modulus passes 1 on the way. Such a pass may lose about 1e-7
  // of the norm a step in single precision.
  bool bounded = false;

  // Only for run_probed(): the other tiles add nothing to a sum, and may be left out.
  std::optional<TileNumbers> needed;

  // Added to every address, so that a pass can cover a part of a row. All of that part is live.
  Index first_address = 0;

  // For a sharded state: parities of the address that suit the rank, since neither this pass nor
  // those that are planned to follow flip them. A device ignores them.
  std::vector<Parity> stage;

  // The address bits that count tiles.
  Index outer_mask() const {
    Index mask = low_bits(address_bits);
    for (const Index column : tile) mask ^= std::bit_floor(column);
    return mask;
  }

  // The address of each bit of a position below address_bits.
  Vectors position_addresses() const {
    Vectors addresses;
    addresses.append(tile);
    for (Index mask = outer_mask(); mask != 0; mask &= mask - 1) {
      addresses.push_back(bit(std::countr_zero(mask)));
    }
    return addresses;
  }
};

// Spreads the low bits of `value` over the set bits of `mask`, in order.
constexpr Index deposit(Index value, Index mask) {
  Index result = 0;
  for (; value != 0 && mask != 0; value >>= 1, mask &= mask - 1) {
    if ((value & 1) != 0) result |= mask & ~(mask - 1);
  }
  return result;
}

// Gives one row of a batch its own matrices for one step.
struct Patch {
  std::size_t row = 0;
  std::size_t offset = 0;  // That of the step's matrix.
  std::size_t from = 0;    // In the patch values. Patches of one step may share theirs.
  std::size_t count = 0;
};

struct Binding;

// The numbers of a pass. Row r of a batch reads them from r * row_stride on, so a stride of zero
// gives all rows the same.
struct Coefficients {
  std::vector<Complex> values;
  std::size_t row_stride = 0;
  std::vector<Patch> patches{};  // By ascending row, and only with a stride of zero.
  std::vector<Complex> patch_values{};

  // Only for a back end with a calculator. If set, the stride is not zero, and `values` are what
  // the recipes start from in every row.
  const Binding* binding = nullptr;
};

// What a back end asks of the passes that it is given.
struct PassLimits {
  int tile_bits = 0;        // T of every pass. A smaller state is padded to this.
  int run_bits = 0;         // So many low address bits should lie in every tile.
  bool rearrange = false;   // Whether a rearranging store is as fast as a plain one.
  int block_width = 0;      // Gates are fused into steps up to this wide.
  bool pad_blocks = false;  // Whether such a step runs fastest at exactly that width.
  int selectors = 0;        // The most that a fused matrix should have,
  int tile_selectors = 0;   // and the most of them that may vary inside one tile.
  int table_selectors = 0;  // The most that a table of fused phases should have.
  // A pass over 2^break_even_bits amplitudes takes about as long as the quickest planning of one.
  int break_even_bits = 0;
  // A sharded state has up to 2^rank_bits shards. Ranks hold copies rather than shards of fewer
  // than 2^least_shard_bits live amplitudes.
  int rank_bits = 0;
  int least_shard_bits = 0;

  int split_bits(int live_bits) const {
    return std::clamp(live_bits - least_shard_bits, 0, rank_bits);
  }

  bool operator==(const PassLimits&) const = default;
};

}  // namespace qstride::kernels
