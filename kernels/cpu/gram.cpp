// A task sums one tile of the product over one part of the panels. The sizes of the matrix alone
// decide the parts, which are added in order.
#include "kernels/cpu/gram.h"

#include <algorithm>
#include <type_traits>
#include <vector>

#include "kernels/cpu/buffer.h"
#include "kernels/cpu/chunked_walk.h"
#include "kernels/cpu/instruction_set.h"
#include "kernels/cpu/team.h"

namespace qstride::kernels::cpu {
namespace {

constexpr int kLargestGramTileBits = 8;  // Its sums and two panels take 1 MiB.
constexpr int kGramTaskBits = 6;         // Fewer tiles than that are summed in parts.
constexpr int kFewestPartPanelBits = 3;  // So many panels pay for the memory of a part.
constexpr int kGramRoundBits = 20;       // The most amplitudes of a task, so that polls are timely.

template <class Real>
void fill_panel(const void* amplitudes, const ChunkedWalk& addresses, const ChunkedWalk& cells,
                Index origin, Index to_next, double* panel) {
  const auto* const state = static_cast<const std::complex<Real>*>(amplitudes);
  auto first_cell = cells.chunks.from(0);
  for (const Index first : addresses.chunks.from(origin)) {
#pragma GCC unroll 8
    for (Index i = 0; i < ChunkedWalk::kChunk; ++i) {
      const Index address = first ^ addresses.offsets[i];
      if (i * sizeof *state % 64 == 0) __builtin_prefetch(state + (address ^ to_next), 0, 2);
      double* const cell = panel + (*first_cell ^ cells.offsets[i]);
      cell[0] = state[address].real();
      cell[kPanelStrip] = state[address].imag();
    }
    ++first_cell;
  }
}

GramPlan plan_for(const GramJob& job) {
  const int tile_bits = std::clamp(job.row_bits, kFewestGramBits, kLargestGramTileBits);
  const int bits = static_cast<int>(job.matrix.range.columns.size());
  return {job, tile_bits, std::min(kPanelDepthBits, bits - tile_bits)};
}

class GramSums {
 public:
  GramSums(const GramJob& job, int threads)
      : job_(job),
        plan_(plan_for(job)),
        part_bits_(std::max(0, std::min(kGramTaskBits - 2 * plan_.tiles.size(),
                                        plan_.panels.size() - kFewestPartPanelBits))),
        pitch_(bit(plan_.line_bits()) + kPanelStrip),
        sums_(sizeof(double) * pitch_ << (plan_.line_bits() + part_bits_)),
        team_(threads) {}

  void multiply(const Poll& poll) {
    const int tile_bits = plan_.in_tile.size();
    const auto [directions, moves] = plan_.panel_order(panel_cell);
    const ChunkedWalk addresses(directions);
    const ChunkedWalk cells(moves);
    const auto fill =
        job_.matrix.precision == Precision::kSingle ? fill_panel<float> : fill_panel<double>;
    const auto add_products = instruction_sets()[0].add_panel_products;

    const int panel_bits =
        std::min(plan_.panels.size() - part_bits_, kGramRoundBits - directions.size());
    const Index rounds = bit(plan_.panels.size() - part_bits_ - panel_bits);
    const Index tasks = bit(2 * plan_.tiles.size() + part_bits_);
    const int workers = team_.workers_for(tasks, tasks << (directions.size() + panel_bits + 1));
    const Index panel_size = panel_cell(bit(tile_bits), 0);
    const Index panels_each = plan_.tiles.empty() ? 1 : 2;
    const Buffer panels(workers * panels_each * panel_size * sizeof(double));
    for (Index round = 0; round < rounds; ++round) {
      const auto sum_task = [&](Index task, int worker) {
        const Index column = task & low_bits(plan_.tiles.size());
        const Index row = task >> plan_.tiles.size() & low_bits(plan_.tiles.size());
        const Index part = task >> 2 * plan_.tiles.size();
        double* const tile = sums_of(part) + ((row * pitch_ + column) << tile_bits);
        for (Index line = 0; round == 0 && line < bit(tile_bits); ++line) {
          std::fill_n(tile + line * pitch_, bit(tile_bits), 0.0);
        }
        double* const left = panels.as<double>() + worker * panels_each * panel_size;
        double* const right = row == column ? left : left + panel_size;
        for (Index i = 0; i < bit(panel_bits); ++i) {
          const Index origin = job_.matrix.range.origin ^
                               combine(plan_.panels, (part * rounds + round) << panel_bits | i);
          const Index to_next = combine(plan_.panels, (i ^ (i + 1)) & low_bits(panel_bits));
          const auto fill_tile = [&](Index number, double* panel) {
            fill(job_.matrix.amplitudes, addresses, cells, origin ^ combine(plan_.tiles, number),
                 to_next, panel);
          };
          fill_tile(row, left);
          if (row != column) fill_tile(column, right);
          add_products(bit(tile_bits), bit(plan_.depth.size()), left, right, tile, pitch_);
        }
      };
      const auto report = [&](double share) {
        if (poll) poll((static_cast<double>(round) + share) / static_cast<double>(rounds));
      };
      report(0);
      Team::run(workers, tasks, sum_task, report);
    }
  }

  void write() {
    const Index lines = bit(plan_.line_bits());
    double* const total = sums_of(0);
    team_.split(lines, lines << part_bits_, [&](Index first, Index last) {
      for (Index part = 1; part < bit(part_bits_); ++part) {
        for (Index line = first; line < last; ++line) {
          const double* const own = sums_of(part) + line * pitch_;
          for (Index j = 0; j < lines; ++j) total[line * pitch_ + j] += own[j];
        }
      }
    });
    // With constant sizes, the loop over the traced lines folds away.
    if (plan_.line_bits() == job_.row_bits) return write_entries(std::false_type());
    write_entries(std::true_type());
  }

 private:
  void write_entries(auto has_traced_lines) {
    const auto entry = [total = sums_of(0), pitch = pitch_, has_traced_lines,
                        line_bits = plan_.line_bits(), row_bits = job_.row_bits](Index a, Index b) {
      const auto [re, im] = has_traced_lines ? gram_entry(total, pitch, line_bits, row_bits, a, b)
                                             : gram_entry(total, pitch, 0, 0, a, b);
      return Complex(re, im);
    };
    std::vector<Index> lines(bit(job_.row_bits));  // Of each row.
    double trace = 0;
    for (Index line = 0; line < lines.size(); ++line) {
      lines[combine(plan_.row_of_line, line)] = line;
      trace += entry(line, line).real();
    }
    const double divisor = job_.unit_trace ? trace : 1;
    constexpr Index kCost = 4;  // Of an entry, in amplitudes that are streamed.
    team_.split(lines.size(), kCost * lines.size(), [&, entry](Index first, Index last) {
      const double scale = 1 / divisor;
      for (Index a = first; a < last; ++a) {
        const Index own = combine(plan_.row_of_line, a);
        Complex* const row = job_.out + (own << job_.row_bits);
        for (Complex* out = row; const Index b : lines) *out++ = entry(a, b) * scale;
        row[own] = entry(a, a) / divisor;  // Rounded once, so a certain outcome gets 1.
      }
    });
  }

  double* sums_of(Index part) const {
    return sums_.as<double>() + (part * pitch_ << plan_.line_bits());
  }

  const GramJob& job_;
  GramPlan plan_;
  int part_bits_;
  Index pitch_;  // No power of two, so that a column falls into different sets of a cache.
  Buffer sums_;
  Team team_;
};

}  // namespace

void gram(const GramJob& job, int threads, const Poll& poll) {
  if (std::ssize(job.matrix.range.columns) - job.row_bits <= kThinGramBits) {
    return thin_gram(job, threads, poll);
  }
  GramSums sums(job, threads);
  sums.multiply(poll);
  sums.write();
}

}  // namespace qstride::kernels::cpu
