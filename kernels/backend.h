// A block of amplitudes on one device, with the operations that run there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "kernels/pass.h"
#include "kernels/precision.h"
#include "kernels/random.h"

namespace qstride::kernels {

// The amplitudes are (re, im) pairs; row r of a batch starts at r << address_bits.
struct Shape {
  Precision precision = Precision::kDouble;
  int address_bits = 0;  // At least the back end's tile_bits. No pass has more.
  std::size_t rows = 1;
  Index rank = 0;      // This shard's number: the bits of a position above the pass's address_bits.
  bool brief = false;  // Whether it lasts for one call, and only its own device's queue sees it.
};

// The addresses origin ^ combine(columns, i), for i from 0 to 2^columns.size() - 1.
struct AffineRange {
  Index origin = 0;
  std::span<const Index> columns;
};

// The sum over all addresses a of (-1)^value_at(sign, a) conj(amplitude[a ^ direction])
// amplitude[a]. It is imaginary if the direction flips the sign, and otherwise real.
struct Correlation {
  Index direction = 0;
  Parity sign = 0;
};

// A correlation that is summed in the middle of a pass, while a tile is in fast memory. It is over
// addresses, and its direction is not zero and lies in the tile.
//
// Neighbours with one direction share a read of the tile. So do three in a row that read
// X, Y and Z along some direction v, each times Y along u: they have the directions u ^ v, u ^ v
// and u, the last two have one sign, u flips every sign, and v flips only that one. A GPU reads
// some or all of the three along each of several such v at once.
struct Probe {
  std::size_t steps_before = 0;
  Correlation correlation;
};

// Called on the caller's thread at least every 100 ms of a long pass, with the share of it that is
// done. It may throw, which abandons the pass and leaves the amplitudes undefined.
using Poll = std::function<void(double)>;

class Calculator;

// One thread at a time may use a Backend; different ones are independent. Readout sees all passes
// given so far. Its addresses count through the rows, and it takes addresses from 2^live_bits up as
// zero without reading them.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  // From now on passes and clear() see only so many of the rows.
  virtual void use_rows(std::size_t rows) = 0;

  // May return before the pass has run; the arguments are free for reuse at once.
  virtual void run(const Pass& pass, const Coefficients& coefficients, const Poll& poll) = 0;

  // Runs a pass and gives the sums of the probes, row after row, as correlate() would after so many
  // steps. They ascend in steps_before. A row's squared norm is at most 4, and there are no
  // patches. Only a back end with a calculator takes more than one row.
  virtual void run_probed(const Pass& pass, const Coefficients& coefficients,
                          std::span<const Probe> probes, std::span<double> sums,
                          const Poll& poll) = 0;

  // A back end that has one follows recipes itself, and takes room for its sums in that
  // calculator's memory too. It then need not wait for them.
  virtual Calculator* calculator() { return nullptr; }

  // Returns when every pass has run.
  virtual void wait(const Poll& poll) = 0;

  // Whether the passes since the last wait() are so short that the device keeps up with the host,
  // and waiting for them would take longer than they do.
  virtual bool is_nearly_done() const { return false; }

  // Writes zero at the addresses of every row from 2^from_bits up to 2^to_bits.
  virtual void clear(int from_bits, int to_bits) = 0;

  // Copies the live amplitudes of a row, which may be one of its own, from a back end of the same
  // kind and precision. Like a pass, it may return before it is done.
  virtual void copy_row(std::size_t to, const void* from, int live_bits) = 0;

  // The amplitudes themselves, in the device's memory.
  virtual void* data() = 0;

  // out[i] is the amplitude at addresses[i], each of which is live.
  virtual void read(std::span<const Index> addresses, std::span<Complex> out) = 0;

  // Copies the amplitudes of a range, in its order and the state's precision, to host memory.
  virtual void gather(int live_bits, const AffineRange& range, void* out) = 0;

  // The same to the device's memory. Like a pass, it may return before it is done.
  virtual void gather_on_device(int live_bits, const AffineRange& range, void* out) {
    gather(live_bits, range, out);
  }

  // Sums |amplitude|^2 over a range of live addresses. Item i of the range goes to the element of
  // `out` that the bits of i under the mask `kept` number. Ascending columns are read fastest.
  virtual void marginal(const AffineRange& range, Index kept, std::span<double> out) = 0;

  // Gives the real or the imaginary part, whichever can differ from zero, of each of at least one
  // correlations with live directions: for row 0, then for row 1, until `out` is full. Those that
  // share a direction share a read of the state, up to 1,024 of them. A sum does not depend
  // on the other rows or the threads, to the last bit. `poll` may throw, which harms no amplitude.
  virtual void correlate(int live_bits, std::span<const Correlation> correlations,
                         std::span<double> out, const Poll& poll) = 0;

  // How many directions a call of correlate() should have at most: for a back end that does not
  // poll meanwhile, those that take it well under a second.
  virtual std::size_t directions_in_call(int /*live_bits*/) const { return 1024; }

  // Draws out.size() addresses with probability |amplitude|^2, shot s from uniform(seed, s), and
  // gives value_at(outcome, address) for each. The result does not depend on the thread count, and
  // an address whose amplitude is zero is never drawn.
  virtual void sample(std::size_t row, int live_bits, std::uint64_t seed,
                      std::span<const Parity> outcome, std::span<std::uint64_t> out) = 0;

  // The same for each of the first rows, 2^16 at most: out[ends[r - 1]] up to out[ends[r]] come
  // from row r.
  virtual void sample_rows(std::span<const std::size_t> ends, int live_bits, std::uint64_t seed,
                           std::span<const Parity> outcome, std::span<std::uint64_t> out) {
    for (std::size_t row = 0, first = 0; row < ends.size(); first = ends[row++]) {
      sample(row, live_bits, seed + scramble(row), outcome, out.subspan(first, ends[row] - first));
    }
  }
};

}  // namespace qstride::kernels
