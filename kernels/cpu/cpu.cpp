#include "kernels/cpu/cpu.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/backend.h"
#include "kernels/cpu/buffer.h"
#include "kernels/cpu/host.h"
#include "kernels/cpu/instruction_set.h"
#include "kernels/cpu/pages.h"
#include "kernels/cpu/pass_runner.h"
#include "kernels/cpu/readout.h"
#include "kernels/cpu/team.h"
#include "kernels/cpu/wide_tile.h"
#include "kernels/errors.h"

namespace qstride::kernels::cpu {
namespace {

// About an L2 cache. The steps work in L1, so a tile that spills into L3 costs little.
constexpr std::size_t kTileBytes = 512 << 10;
constexpr std::size_t kRunBytes = 512;
constexpr int kFewestTileNumberBits = 6;
constexpr int kSmallestCutBits = 13;  // A smaller state is one tile.
constexpr int kFewestFreeBits = 9;    // Of a tile, beside its run.

Buffer allocate_state(const Shape& shape) {
  const double bytes = std::ldexp(
      static_cast<double>(shape.rows) * static_cast<double>(amplitude_bytes(shape.precision)),
      shape.address_bits);
  if (bytes >= 0x1p62) throw_out_of_memory("CPU", bytes, free_memory());
  return Buffer(static_cast<std::size_t>(bytes));
}

template <class Real>
class CpuBackend final : public Backend {
 public:
  CpuBackend(const Shape& shape, int threads, const InstructionSet& set)
      : shape_(shape),
        memory_(allocate_state(shape)),
        team_(threads),
        runner_(shape_, state(), set.kernel<Real>()) {}

  void use_rows(std::size_t rows) override { shape_.rows = rows; }

  void run(const Pass& pass, const Coefficients& coefficients, const Poll& poll) override {
    const std::optional<Pass> wider = with_wider_tiles(pass, kBatchColumns<Real>);
    runner_.run(wider ? *wider : pass, coefficients, team_, poll);
  }

  void run_probed(const Pass& pass, const Coefficients& coefficients, std::span<const Probe> probes,
                  std::span<double> sums, const Poll& poll) override {
    runner_.run_probed(pass, coefficients, probes, sums, team_, poll);
  }

  void wait(const Poll& /*poll*/) override {}

  void clear(int from_bits, int to_bits) override {
    if (from_bits >= to_bits) return;
    for (Index row = 0; row < shape_.rows; ++row) {
      Amplitude* const above = state() + (row << shape_.address_bits) + bit(from_bits);
      team_.split(bit(to_bits) - bit(from_bits), 1, [&](Index first, Index last) {
        std::fill(above + first, above + last, Real{0});
      });
    }
  }

  void copy_row(std::size_t to, const void* from, int live_bits) override {
    copy_bytes(state() + (to << shape_.address_bits), from, sizeof(Amplitude) << live_bits,
               team_.threads());
  }

  void* data() override { return state(); }

  void read(std::span<const Index> addresses, std::span<Complex> out) override {
    team_.split(addresses.size(), 1, [&](Index first, Index last) {
      for (Index i = first; i < last; ++i) out[i] = state()[addresses[i]];
    });
  }

  void gather(int live_bits, const AffineRange& range, void* out) override {
    cpu::gather({state(), shape_.precision, range}, live_bits, out, team_, {});
  }

  void marginal(const AffineRange& range, Index kept, std::span<double> out) override {
    cpu::marginal(state(), range, kept, out, team_);
  }

  void correlate(int live_bits, std::span<const Correlation> correlations, std::span<double> out,
                 const Poll& poll) override {
    cpu::correlate(state(), shape_.address_bits, live_bits, correlations, out, team_, poll);
  }

  void sample(std::size_t row, int live_bits, std::uint64_t seed, std::span<const Parity> outcome,
              std::span<std::uint64_t> out) override {
    cpu::sample(live(live_bits, row), seed, outcome, out, team_);
  }

 private:
  using Amplitude = std::complex<Real>;

  Amplitude* state() const { return memory_.template as<Amplitude>(); }
  std::span<const Amplitude> live(int live_bits, std::size_t row = 0) const {
    return {state() + (row << shape_.address_bits), bit(live_bits)};
  }

  Shape shape_;
  Buffer memory_;
  Team team_;
  PassRunner<Real> runner_;
};

}  // namespace

Machine machine() {
  return {std::string(instruction_sets().front().name), available_threads(), free_memory()};
}

PassLimits limits(Precision precision, int qubits) {
  const InstructionSet& set = instruction_sets().front();
  const int lane_bits = precision == Precision::kSingle ? set.single_precision.lane_bits
                                                        : set.double_precision.lane_bits;
  const auto bits_of = [&](std::size_t bytes) {
    return std::countr_zero(bytes / amplitude_bytes(precision));
  };
  // A state of middling size is cut finer than the cache asks, so that threads can share it.
  const int tile_bits =
      std::clamp(qubits - kFewestTileNumberBits, kSmallestCutBits, bits_of(kTileBytes));

  PassLimits result;
  result.tile_bits = std::max(lane_bits, std::min(qubits, tile_bits));
  result.run_bits = std::clamp(result.tile_bits - kFewestFreeBits, lane_bits, bits_of(kRunBytes));
  result.block_width = kMaxSweepWidth;
  // Each selector doubles the coefficients to write out, which only a large state repays.
  result.selectors = std::clamp(qubits - 12, 2, 4);
  result.tile_selectors = result.selectors;
  result.table_selectors = std::clamp(qubits - 12, 2, 8);
  result.break_even_bits = 15;
  return result;
}

std::unique_ptr<Backend> make_backend(const Shape& shape, int threads) {
  return make_backend(shape, threads, instruction_sets().front());
}

std::unique_ptr<Backend> make_backend(const Shape& shape, int threads, const InstructionSet& set) {
  if (shape.precision == Precision::kSingle) {
    return std::make_unique<CpuBackend<float>>(shape, threads, set);
  }
  return std::make_unique<CpuBackend<double>>(shape, threads, set);
}

}  // namespace qstride::kernels::cpu
