#include "kernels/cpu/pass_runner.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#if defined(__x86_64__)
#include <pmmintrin.h>
#endif

#include "kernels/cpu/compile.h"
#include "kernels/cpu/direct.h"
#include "kernels/guards.h"
#include "kernels/subspace.h"

namespace qstride::kernels::cpu {
namespace {

// A task is a run of tiles, each loaded as the last is stored. There are enough tasks to
// even out the threads, and each is short enough for the caller to poll in time.
constexpr Index kTasksPerWorker = 16;
constexpr Index kMaxWorkPerTask = bit(25);
constexpr Index kFewestProbedTasks = 256;

// What a pass costs for each amplitude, in units of a step of width 2.
Index weight_of(const Pass& pass) {
  Index weight = 1;
  for (const Step& step : pass.steps) weight += bit(std::max(step.width() - 2, 0));
  return weight;
}

// Whether the guards of each step fail on the whole tile, as they do nearly everywhere for a gate
// with many controls.
bool is_switched_off(const Pass& pass, Index first_position) {
  return std::ranges::all_of(pass.steps, [&](const Step& step) {
    if (step.guards.empty()) return false;
    Vectors free = unit_vectors(pass.tile.size());
    return !pass_guards(step.guards, free, first_position);
  });
}

// Rounding residues shrink into subnormal numbers, on which Intel's multipliers are 100 times
// slower.
class FlushSubnormals {
#if defined(__x86_64__)
 public:
  FlushSubnormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;
  ~FlushSubnormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace

template <class Real>
void PassRunner<Real>::run(const Pass& pass, const Coefficients& coefficients, Team& team,
                           const Poll& poll) {
  if (!suits_direct_steps(pass, kernel_.lane_bits - 1)) {
    return run({pass, coefficients}, team, poll);
  }
  double done = 0;
  const auto within_step = [&](double share) {
    if (poll) poll((done + share) / static_cast<double>(pass.steps.size()));
  };
  for (const Step& step : pass.steps) {
    if (done > 0) within_step(0);
    run({pass, coefficients, &step}, team, std::ref(within_step));
    ++done;
  }
}

// The parts of a direct step are dealt as tiles are.
template <class Real>
void PassRunner<Real>::run(const Round& round, Team& team, const Poll& poll) {
  const Pass& pass = round.pass;
  const Coefficients& coefficients = round.coefficients;
  const bool direct = round.direct != nullptr;
  const bool strided = coefficients.row_stride != 0 && shape_.rows > 1;
  if (direct || !strided) compile_with(round, coefficients.values.data(), shared_);
  const int tile_bits = pass.tile.size();
  const Index row_tiles = direct ? shared_.direct.part_count : bit(pass.address_bits - tile_bits);
  const Index all_tiles = shape_.rows * row_tiles;
  if (all_tiles == 0) return;
  const Index tile_work = direct ? shared_.direct.part_amplitudes : weight_of(pass) << tile_bits;
  const int workers = direct ? team.workers_for(all_tiles, all_tiles * tile_work)
                             : enlist(pass, all_tiles, tile_work, team);
  if (workers > 1) claim_new_pages(pass, workers, poll);

  const Index even_share = workers == 1 ? all_tiles : all_tiles / (workers * kTasksPerWorker);
  const Index task_tiles = std::max<Index>(1, std::min(kMaxWorkPerTask / tile_work, even_share));
  const std::span<const Patch> patches = coefficients.patches;
  if (strided || !patches.empty()) own_.resize(std::max<std::size_t>(own_.size(), workers));
  for (OwnRow& own : own_) own.row = shape_.rows;

  const auto task = [&](Index number, int worker) {
    Index first = number * task_tiles;
    const Index last = std::min(first + task_tiles, all_tiles);
    while (first < last) {
      const Index row = first >> std::countr_zero(row_tiles);
      const auto next = std::ranges::lower_bound(patches, row, {}, &Patch::row);
      const Index next_own = strided ? row : next == patches.end() ? shape_.rows : next->row;
      const Index stop = std::min(last, std::max(next_own, row + 1) * row_tiles);
      const Program<Real>& program =
          next_own == row ? program_of(round, row, own_[worker]) : shared_;
      direct ? run_parts(pass, program, first, stop)
             : run_tiles(pass, program, first, stop, worker);
      first = stop;
    }
  };
  Team::run(workers, (all_tiles + task_tiles - 1) / task_tiles, std::ref(task), poll);
}

// Each task has sums of its own, and the tasks do not depend on the number of workers.
template <class Real>
void PassRunner<Real>::run_probed(const Pass& pass, const Coefficients& coefficients,
                                  std::span<const Probe> probes, std::span<double> sums, Team& team,
                                  const Poll& poll) {
  const Index tiles =
      bit(pass.needed ? pass.needed->columns.size() : pass.address_bits - pass.tile.size());
  const Index tile_work = (weight_of(pass) + probes.size() / 4) << pass.tile.size();
  const int workers = enlist(pass, tiles, tile_work, team);
  if (workers > 1) claim_new_pages(pass, workers, poll);
  const Index task_tiles = std::bit_floor(
      std::max<Index>(1, std::min(kMaxWorkPerTask / tile_work, tiles / kFewestProbedTasks)));
  const Index tasks = tiles / task_tiles;
  compile({pass, coefficients.values.data(), shape_.rank << pass.address_bits, probes},
          kernel_.lane_bits, shared_);
  std::vector<double> shares(tasks * sums.size());
  const auto task = [&](Index number, int worker) {
    run_tiles(pass, shared_, number * task_tiles, (number + 1) * task_tiles, worker,
              shares.data() + number * sums.size());
  };
  Team::run(workers, tasks, std::ref(task), poll);
  std::ranges::fill(sums, 0.0);
  for (auto share = shares.begin(); share != shares.end();) {
    for (double& sum : sums) sum += *share++;
  }
}

// Returns the number of workers, each of which has a buffer.
template <class Real>
int PassRunner<Real>::enlist(const Pass& pass, Index tiles, Index tile_work, Team& team) {
  const int workers = team.workers_for(tiles, tiles * tile_work);
  const std::size_t buffer_bytes = (workers * sizeof(*state_)) << pass.tile.size();
  if (buffers_.size() < buffer_bytes) buffers_ = Buffer{buffer_bytes};
  return workers;
}

template <class Real>
void PassRunner<Real>::compile_with(const Round& round, const Complex* values,
                                    Program<Real>& program) const {
  const Source source{round.pass, values, shape_.rank << round.pass.address_bits};
  round.direct != nullptr ? compile_direct(source, *round.direct, kernel_.lane_bits - 1, program)
                          : compile(source, kernel_.lane_bits, program);
}

template <class Real>
const Program<Real>& PassRunner<Real>::program_of(const Round& round, Index row,
                                                  OwnRow& own) const {
  if (std::exchange(own.row, row) == row) return own.program;
  const Coefficients& coefficients = round.coefficients;
  const Complex* values = coefficients.values.data() + row * coefficients.row_stride;
  if (!coefficients.patches.empty()) {
    own.values = coefficients.values;
    values = own.values.data();
  }
  for (auto patch = std::ranges::lower_bound(coefficients.patches, row, {}, &Patch::row);
       patch != coefficients.patches.end() && patch->row == row; ++patch) {
    std::copy_n(&coefficients.patch_values[patch->from], patch->count, &own.values[patch->offset]);
  }
  compile_with(round, values, own.program);
  return own.program;
}

// Neighbouring tiles share pages. If threads first met a huge page there, the system would clear
// one for each of them and keep only the first. Here each page is touched by a single thread.
template <class Real>
void PassRunner<Real>::claim_new_pages(const Pass& pass, int workers, const Poll& poll) {
  constexpr Index kPage = kHugePageBytes / sizeof(*state_);
  const Index pages = (bit(pass.address_bits) - bit(pass.live_bits)) / kPage;
  if (pages == 0) return;
  const auto touch = [&](Index i, int /*worker*/) {
    state_[(i / pages << shape_.address_bits) + bit(pass.address_bits) - (i % pages + 1) * kPage] =
        0;
  };
  Team::run(workers, shape_.rows * pages, touch, [&](double /*share*/) {
    if (poll) poll(0);
  });
}

template <class Real>
void PassRunner<Real>::run_parts(const Pass& pass, const Program<Real>& program, Index first,
                                 Index last) const {
  [[maybe_unused]] const FlushSubnormals flush;
  const int part_bits = program.direct.parts.size();
  for (Index row = first >> part_bits; row << part_bits < last; ++row) {
    const Index before = row << part_bits;
    kernel_.run_direct(program, state_ + (row << shape_.address_bits) + pass.first_address,
                       std::max(first, before) - before, std::min(last - before, bit(part_bits)));
  }
}

template <class Real>
void PassRunner<Real>::run_tiles(const Pass& pass, const Program<Real>& program, Index first,
                                 Index last, int worker, double* sums) {
  [[maybe_unused]] const FlushSubnormals flush;
  const int tile_bits = pass.tile.size();
  const int number_bits = pass.address_bits - tile_bits;
  const Index outer_mask = pass.outer_mask();
  Real* const buffer = buffers_.template as<Real>() + worker * bit(tile_bits + 1);
  const bool only_steps =
      sums == nullptr && pass.source.empty() && pass.live_bits == pass.address_bits;
  Tile<Real> previous;
  const Tile<Real>* buffered = nullptr;
  for (Index count = first; count < last; ++count) {
    Tile<Real> tile;
    tile.number = pass.needed ? pass.needed->origin ^ combine(pass.needed->columns, count)
                              : count & low_bits(number_bits);
    tile.first_position = shape_.rank << pass.address_bits | tile.number << tile_bits;
    tile.row = state_ + (count >> number_bits << shape_.address_bits) + pass.first_address;
    tile.first_address = deposit(tile.number, outer_mask);
    tile.live_addresses = pass.live_bits == 0 ? 0 : bit(pass.live_bits);
    tile.sums = sums;
    if (only_steps && is_switched_off(pass, tile.first_position)) continue;
    // A tile's first address is its lowest. If that is not live, the tile is zero and stays so.
    if (pass.live_bits == 0 ? tile.first_position == 0 : tile.first_address < tile.live_addresses) {
      kernel_.exchange(program, buffer, buffered, &tile);
      kernel_.run(program, buffer, tile);
      previous = tile;
      buffered = &previous;
    } else {
      const Index run = bit(tile_bits) / program.load.addresses.size();
      for (const Index address : program.load.addresses.from(tile.first_address)) {
        std::fill_n(tile.row + address, run, Real{0});
      }
    }
  }
  kernel_.exchange(program, buffer, buffered, nullptr);
}

template class PassRunner<float>;
template class PassRunner<double>;

}  // namespace qstride::kernels::cpu
