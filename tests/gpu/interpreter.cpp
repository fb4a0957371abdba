#include "tests/gpu/interpreter.h"

#include <array>
#include <cmath>
#include <complex>
#include <set>
#include <utility>
#include <vector>

#include "kernels/cpu/cpu.h"
#include "kernels/cuda/binding.h"
#include "kernels/cuda/patches.h"

namespace qstride::test {
namespace {

using namespace kernels;        // NOLINT(google-build-using-namespace)
using namespace kernels::cuda;  // NOLINT(google-build-using-namespace)

Word sum_of(std::span<const Word> words, Index selection) {
  Word sum;
  for (; selection != 0; selection &= selection - 1) sum = sum ^ words[std::countr_zero(selection)];
  return sum;
}

Index walked(const Walk& walk, Index thread, Index access) {
  Index sum = walk.accesses.at(access);
  for (int b = 0; b < kThreadBits; ++b) sum ^= flips(thread, bit(b)) ? walk.threads[b] : 0;
  return sum;
}

double from_half(std::uint32_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const double size =
      std::ldexp((bits & 1023) + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
  return (bits & 0x8000) != 0 ? -size : size;
}

// One thread block of the tile kernel, on one row.
template <class Amp>
class TileRun {
 public:
  TileRun(const Geometry& geometry, const std::byte* numbers, Index tile, std::span<double> sums)
      : geometry_(geometry),
        numbers_(numbers),
        tile_(tile),
        sums_(sums),
        cells_(bit(geometry.tile_bits)) {}

  void run(const TileCode& code, const StepCode& store, std::span<const StepCode> steps,
           Amp* state) {
    // Calls `move` with each amplitude's thread, its number there, its unit and its address.
    const int piece_bits = geometry_.piece_bits();
    const auto for_each = [&](const Walk& walk, auto move) {
      for (Index i = 0; i < cells_.size(); ++i) {
        const Index thread = i % bit(kThreadBits);
        const Index own = i / bit(kThreadBits);
        const Index unit =
            deposit(tile_, code.outer_mask) ^ walked(walk, thread, own >> piece_bits);
        const Index piece = unit << code.unit_bits | thread % (Index{1} << code.unit_bits);
        move(thread, own, unit, piece << piece_bits | own % bit(piece_bits));
      }
    };
    for_each(code.load, [&](Index thread, Index own, Index unit, Index address) {
      const bool origin = code.fresh && code.holds_origin && address == 0;
      cell(walked(code.load_bytes, thread, own >> piece_bits) +
           own % bit(piece_bits) * sizeof(Amp)) = !code.fresh && unit <= code.last_live
                                                      ? Complex(state[address])
                                                  : origin ? 1
                                                           : 0;
    });
    const StepCode* previous = &store;
    for (const StepCode& step : steps) {
      const std::vector<Complex> before = cells_;
      for (Index thread = 0; thread < bit(kThreadBits); ++thread) {
        if (step.kind == StepKind::kColumns) {
          column_step(step, thread);
        } else if (step.kind == StepKind::kProbes || step.kind == StepKind::kAxes) {
          probe_step(step, thread);
        } else if (step.kind == StepKind::kWide) {
          wide_step(step, thread, before);
        } else if (thread % kLanes == 0) {
          tensor_step(step, *previous, thread);
        }
      }
      if (step.scales != 0) scale_ = kHalfScale;
      previous = &step;
    }
    for_each(code.store, [&](Index thread, Index own, Index /*unit*/, Index address) {
      const Index within = code.whole_pieces ? own % bit(piece_bits) : 0;
      state[address] =
          Amp(cell(word(store.layout, thread, own - within).byte() + within * sizeof(Amp)));
    });
  }

 private:
  Complex& cell(Index byte) { return cells_.at(byte / sizeof(Amp)); }

  Word word(const Layout& layout, Index thread, Index own) const {
    return layout.lanes[thread % kLanes] ^ sum_of(layout.registers, own) ^
           sum_of(layout.shared, tile_ << kWarpBits | thread / kLanes);
  }

  Complex number(std::uint32_t offset, Index i) const {
    return reinterpret_cast<const Amp*>(numbers_ + offset)[i];
  }

  // `first` is the word of the thread's first amplitude, which is all that steady tables see.
  Complex phased(const StepCode& step, const Word& first, const Word& own, Index place) {
    Complex value = cell(own.byte());
    for (std::uint32_t i = 0; i < step.table_count; ++i) {
      const TableCode& table = step.tables[i];
      const Index array = (i < step.steady_tables ? first : own).tables >> table.shift & table.mask;
      value *= number(table.offset, array << step.width | place);
    }
    return value;
  }

  void column_step(const StepCode& step, Index thread) {
    const Index size = bit(static_cast<int>(step.width));
    std::array<Complex, bit(kMaxFusedWidth)> column;
    for (Index own = 0; own < bit(geometry_.register_bits()); own += size) {
      const Word first = word(step.layout, thread, own);
      if (first.failed != 0) continue;
      for (Index p = 0; p < size; ++p) {
        column[p] = phased(step, first, word(step.layout, thread, own + p), p);
      }
      for (Index row = 0; row < size; ++row) {
        Complex sum = step.has_matrix != 0 ? 0 : column[row];
        for (Index p = 0; p < size && step.has_matrix != 0; ++p) {
          sum += number(step.matrix, (first.matrix() * size + row) * size + p) * column[p];
        }
        cell(word(step.layout, thread, own + row).byte()) = sum;
      }
    }
  }

  // Like the kernel, it takes the signs from the thread's first word alone.
  void probe_step(const StepCode& step, Index thread) {
    std::vector<Complex> own(bit(geometry_.register_bits()));
    for (Index i = 0; i < own.size(); ++i) own[i] = cell(word(step.layout, thread, i).byte());
    const Index signs = word(step.layout, thread, 0).failed;
    for (int slot = 0; slot < kLanes; ++slot) {
      if (!flips(step.slots, bit(slot))) continue;
      const bool axes = step.kind == StepKind::kAxes;
      const int axis = slot % kAxisCount;
      const Index wire = axes ? bit(1 + slot / kAxisCount) : 0;
      Complex sum = 0;
      for (Index i = 0; i < own.size(); i += 2) {
        const Complex product = std::conj(own[i ^ 1 ^ (axis == 2 ? 0 : wire)]) * own[i];
        sum += axis != 0 && flips(wire, i) ? -product : product;
      }
      const bool imaginary = axes ? axis != 1 : flips(step.layout.registers[0].failed, bit(slot));
      sums_[word(step.layout, thread / kLanes * kLanes + slot, 0).tables] +=
          (flips(signs, bit(slot)) ? -1 : 1) * (imaginary ? sum.imag() : sum.real()) * scale_ *
          scale_ * step.sum_scale / kFixedOne;
    }
  }

  void wide_step(const StepCode& step, Index thread, const std::vector<Complex>& before) {
    const Index size = bit(static_cast<int>(step.width));
    const Index first_row = thread * size >> kThreadBits & ~low_bits(kWideRowBits);
    for (Index column = 0; column < bit(geometry_.register_bits() - kWideRowBits); ++column) {
      if (word(step.layout, thread, column * size).failed != 0) continue;
      const auto at = [&](Index place) {
        return word(step.layout, thread, column * size + place).byte();
      };
      std::array<Complex, bit(kWideRowBits)> sums{};
      for (Index i = 0; i < size; ++i) {
        const Complex value = before[at(i ^ i >> 1) / sizeof(Amp)];
        for (Index row = 0; row < sums.size(); ++row) {
          sums[row] += number(step.matrix, i * size + first_row + row) * value;
        }
      }
      for (Index row = 0; row < sums.size(); ++row) cell(at(first_row + row)) = sums[row];
    }
  }

  // What output register j of the lanes that read `lane`'s fragment takes from input register i:
  // the factors of its real and its imaginary part.
  Complex fragment(const StepCode& step, const std::byte* matrix, Index lane, Index j,
                   Index i) const {
    if (!geometry_.single())
      return reinterpret_cast<const Complex*>(matrix)[(2 * j + i) * kLanes + lane];
    const auto* words = reinterpret_cast<const std::uint32_t*>(matrix);
    Complex sum = 0;
    for (Index half = 0; half < 2; ++half) {
      const std::uint32_t pair =
          step.kind == StepKind::kTensor
              ? words[((4 * half + j) * kLanes + lane) * 4 + i]
              : words[(16 * half + i / 2 * 8 + 2 * j + i % 2) * kLanes + lane];
      sum += Complex(from_half(pair & 0xffff), from_half(pair >> 16));
    }
    return sum;
  }

  // As the PTX manual lays out m16n8k16: lane l holds B's column l / 4, and A's and D's row l / 4.
  void tensor_step(const StepCode& step, const StepCode& previous, Index warp) {
    const Index places = bit(static_cast<int>(step.width) - 2);
    std::array<std::array<Complex, 16>, kLanes> b;
    for (Index lane = 0; lane < kLanes; ++lane) {
      const std::byte* matrix =
          numbers_ + (step.staged != 0 ? previous.next_matrix +
                                             word(previous.layout, warp + lane, 0).next_matrix() *
                                                 geometry_.fragment_bytes()
                                       : step.matrix + word(step.layout, warp + lane, 0).matrix() *
                                                           geometry_.fragment_bytes());
      for (Index k = 0; k < places * places; ++k) {
        b[lane][k] = fragment(step, matrix, lane, k / places, k % places);
      }
    }
    for (Index own = 0; own < bit(geometry_.register_bits()); ++own) {
      if (own / 2 % places != 0) continue;
      for (Index quad = warp; quad < warp + kLanes; quad += 4) {
        const auto at = [&](Index place) {
          return word(step.layout, quad + place / places, own + place % places * 2);
        };
        std::array<Complex, 16> a;
        for (Index p = 0; p < 4 * places; ++p) {
          a[p] = phased(step, word(step.layout, quad + p / places, 0), at(p), p);
        }
        for (Index row = 0; row < 4 * places; ++row) {
          std::array<double, 2> d{};
          for (Index n = 0; n < 8 * places; ++n) {
            const Index p = n / 2;
            const Complex factors =
                b[(row / places * 2 + n % 2) * 4 + p / places][row % places * places + p % places];
            d[n % 2] += factors.real() * a[p].real() + factors.imag() * a[p].imag();
          }
          cell(at(row).byte()) = {d[0], d[1]};
        }
      }
    }
  }

  Geometry geometry_;
  const std::byte* numbers_;
  Index tile_;
  std::span<double> sums_;
  double scale_ = 1;  // Of the kernel's cells, over these.
  std::vector<Complex> cells_;
};

template <class Amp>
void run_direct(const DirectCode& code, const std::byte* numbers, Amp* state) {
  const Index size = bit(static_cast<int>(code.width));
  const int column_bits = code.column_bits();
  for (Index column = 0; column < bit(column_bits) << code.block_bits; ++column) {
    const Index block = code.block(static_cast<std::uint32_t>(column >> column_bits));
    Index address = block << column_bits | (column & low_bits(column_bits));
    for (std::uint32_t b = 0; b < code.width; ++b) address += address & -code.gaps[b];
    std::span<const Parity> rest = code.parities;
    const auto read = [&](std::size_t count) {
      return value_at(std::exchange(rest, rest.subspan(count)).first(count), address);
    };
    const auto choose = [&](const DirectCode::Choice& choice, Index length) {
      return reinterpret_cast<const Amp*>(numbers + choice.offset) +
             read(choice.selectors) * length;
    };
    address ^= combine(code.directions, read(code.width));
    if (read(code.guards) != low_bits(static_cast<int>(code.guards))) continue;
    const auto at = [&](Index place) -> Amp& {
      return state[address ^ combine(code.directions, place)];
    };
    for (std::uint32_t table = 0; table < code.table_count; ++table) {
      const Amp* array = choose(code.tables[table], size);
      for (Index p = 0; p < size; ++p) at(p) *= array[p];
    }
    if (!code.has_matrix) continue;
    const Amp* matrix = choose(code.matrix, size * size);
    std::array<Amp, bit(kDirectWidth)> sums{};
    for (Index i = 0; i < size * size; ++i) sums[i / size] += matrix[i] * at(i % size);
    for (Index p = 0; p < size; ++p) at(p) = sums[p];
  }
}

class Interpreter final : public Backend {
 public:
  Interpreter(const Target& target, const Shape& shape, InterpreterCounts* counts)
      : target_(target), shape_(shape), counts_(counts), memory_(cpu::make_backend(shape, 1)) {}

  void run(const Pass& pass, const Coefficients& coefficients, const Poll& poll) override {
    run_probed(pass, coefficients, {}, {}, poll);
  }

  void run_probed(const Pass& pass, const Coefficients& coefficients, std::span<const Probe> probes,
                  std::span<double> sums, const Poll& /*poll*/) override {
    std::ranges::fill(sums_ = sums, 0.0);
    const EncodedPass encoded(target_, shape_, pass, coefficients.row_stride, probes);
    std::vector<Word> storage(encoded.blob_bytes() / sizeof(Word) + 1);
    auto* blob = reinterpret_cast<std::byte*>(storage.data());
    if (coefficients.binding == nullptr) {
      encoded.write_blob(coefficients, blob);
    } else {
      const EncodedBinding binding(encoded, coefficients, shape_);
      const Bind bind = binding.program(blob);
      std::vector<Entry<double>> room(bind.cells);
      for (std::size_t task = 0; task < bind.tasks; ++task)
        bind.run(LoneWorker{}, task, room.data());
      if (counts_ != nullptr) ++counts_->bound_passes;
    }
    auto chosen = encoded.code();
    std::vector<Word> spread;
    if (!coefficients.patches.empty()) {
      const EncodedPatches patched(encoded, coefficients, shape_.rows);
      storage.resize(patched.blob_bytes() / sizeof(Word) + 1);
      blob = reinterpret_cast<std::byte*>(storage.data());
      patched.write_blob(blob);
      spread.resize(patched.spread().spread_bytes(shape_.rows) / sizeof(Word));
      for (std::size_t i = 0; i < spread.size(); ++i) {
        spread[i] = storage.at(patched.spread().source(blob, 0, i * sizeof(Word)) / sizeof(Word));
      }
      blob = reinterpret_cast<std::byte*>(spread.data());
      chosen = patched.code(shape_.rows);
      if (counts_ != nullptr) counts_->patches += coefficients.patches.size();
    }
    const auto on_rows = [&]<class Amp>(Amp* state) {
      for (std::size_t row = 0; row < shape_.rows; ++row) {
        std::visit([&](const auto& code) { run_row(code, blob, row, state); }, chosen);
      }
    };
    if (target_.geometry.single()) {
      on_rows(static_cast<std::complex<float>*>(data()));
    } else {
      on_rows(static_cast<Complex*>(data()));
    }
  }

  void use_rows(std::size_t rows) override { memory_->use_rows(shape_.rows = rows); }
  Calculator* calculator() override { return &calculator_; }
  void wait(const Poll& /*poll*/) override {}
  void clear(int from_bits, int to_bits) override { memory_->clear(from_bits, to_bits); }
  void copy_row(std::size_t to, const void* from, int live_bits) override {
    memory_->copy_row(to, from, live_bits);
  }
  void* data() override { return memory_->data(); }
  void read(std::span<const Index> addresses, std::span<Complex> out) override {
    memory_->read(addresses, out);
  }
  void gather(int live_bits, const AffineRange& range, void* out) override {
    memory_->gather(live_bits, range, out);
  }
  void marginal(const AffineRange& range, Index kept, std::span<double> out) override {
    memory_->marginal(range, kept, out);
  }
  void correlate(int live_bits, std::span<const Correlation> correlations, std::span<double> out,
                 const Poll& poll) override {
    memory_->correlate(live_bits, correlations, out, poll);
  }
  void sample(std::size_t row, int live_bits, std::uint64_t seed, std::span<const Parity> outcome,
              std::span<std::uint64_t> out) override {
    memory_->sample(row, live_bits, seed, outcome, out);
  }

 private:
  template <class Amp>
  void run_row(const DirectCode& code, const std::byte* blob, std::size_t row, Amp* state) {
    run_direct(code, blob + row * code.row_bytes, state + row * code.row_amplitudes);
    if (counts_ != nullptr) ++counts_->direct_passes;
  }

  template <class Amp>
  void run_row(const TileCode& code, const std::byte* blob, std::size_t row, Amp* state) {
    const std::span steps(reinterpret_cast<const StepCode*>(blob + sizeof(TileHeader)), code.steps);
    const StepCode& store = steps.data()[code.steps];
    const std::byte* numbers =
        reinterpret_cast<const std::byte*>(&store + 1) + row * code.row_bytes;
    const Index tiles = code.tiles / shape_.rows;
    for (Index count = row * tiles; count < (row + 1) * tiles; ++count) {
      const Index tile = code.tile_after(count) ^ row << code.number_bits;
      TileRun<Amp>(target_.geometry, numbers, tile, sums_.subspan(row * code.probes, code.probes))
          .run(code, store, steps, state + row * code.row_amplitudes);
    }
    if (counts_ == nullptr) return;
    counts_->skipped_tiles += (Index{1} << code.number_bits) - tiles;
    count_conflict(store.layout, code.whole_pieces ? kBankPieceBits : target_.geometry.bank_bits());
    for (const StepCode& step : steps) {
      ++(on_tensor_cores(step.kind) ? counts_->tensor_steps : counts_->other_steps);
      count_conflict(step.layout, target_.geometry.bank_bits());
    }
  }

  void count_conflict(const Layout& layout, int lane_bits) {
    std::set<std::uint32_t> cells;
    std::set<std::uint32_t> banks;
    for (const Word& word : std::span(layout.lanes).first(bit(lane_bits))) {
      cells.insert(word.byte());
      banks.insert(word.byte() % 128);
    }
    if (banks.size() < cells.size()) ++counts_->bank_conflicts;
  }

  Target target_;
  Shape shape_;
  InterpreterCounts* counts_;
  std::span<double> sums_;  // Of the pass that runs.
  std::unique_ptr<Backend> memory_;
  Calculator calculator_;
};

}  // namespace

std::unique_ptr<Backend> make_interpreter(const Target& target, const Shape& shape,
                                          InterpreterCounts* counts) {
  return std::make_unique<Interpreter>(target, shape, counts);
}

}  // namespace qstride::test
