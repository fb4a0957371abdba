#include "kernels/cpu/pass_runner.h"

#include <algorithm>
#include <functional>
#include <utility>

#if defined(__x86_64__)
#include <pmmintrin.h>
#endif

#include "kernels/cpu/compile.h"

namespace qstride::kernels::cpu {
namespace {

// A task is a run of tiles, of which all but the first are prefetched. There are enough tasks to
// even out the threads, and each is short enough for the caller to poll in time.
constexpr Index kTasksPerWorker = 16;
constexpr Index kMaxWorkPerTask = bit(25);

// What a pass costs for each amplitude, in units of a step of width 2.
Index weight_of(const Pass& pass) {
  Index weight = 1;
  for (const Step& step : pass.steps) weight += bit(std::max(step.width() - 2, 0));
  return weight;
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
  const int tile_bits = pass.tile.size();
  const Index row_tiles = bit(pass.address_bits - tile_bits);
  const Index all_tiles = shape_.rows * row_tiles;
  const Index tile_work = weight_of(pass) << tile_bits;
  const int workers = team.workers_for(all_tiles, all_tiles * tile_work);
  const std::size_t buffer_bytes = (workers * sizeof(*state_)) << tile_bits;
  if (buffers_.size() < buffer_bytes) buffers_ = Buffer(buffer_bytes);

  const auto compile_row = [&](Index row, Program<Real>& program) {
    const Complex* values = coefficients.values.data() + row * coefficients.row_stride;
    compile({pass, values, shape_.rank << pass.address_bits}, kernel_.lane_bits, program);
  };
  const Index task_tiles = std::max<Index>(
      1, std::min(kMaxWorkPerTask / tile_work, all_tiles / (workers * kTasksPerWorker)));
  const bool rows_differ = coefficients.row_stride != 0 && shape_.rows > 1;
  programs_.resize(std::max<std::size_t>(programs_.size(), rows_differ ? workers : 1));
  if (!rows_differ) compile_row(0, programs_[0]);

  // Where rows differ each worker compiles for itself, and keeps the program while the row lasts.
  std::vector<Index> compiled(rows_differ ? workers : 0, shape_.rows);
  const auto task = [&](Index number, int worker) {
    Index first = number * task_tiles;
    const Index last = std::min(first + task_tiles, all_tiles);
    if (!rows_differ) return run_tiles(pass, programs_[0], first, last, worker);
    while (first < last) {
      const Index row = first / row_tiles;
      if (std::exchange(compiled[worker], row) != row) compile_row(row, programs_[worker]);
      const Index stop = std::min(last, (row + 1) * row_tiles);
      run_tiles(pass, programs_[worker], std::exchange(first, stop), stop, worker);
    }
  };
  Team::run(workers, (all_tiles + task_tiles - 1) / task_tiles, std::ref(task), poll);
}

template <class Real>
void PassRunner<Real>::run_tiles(const Pass& pass, const Program<Real>& program, Index first,
                                 Index last, int worker) {
  [[maybe_unused]] const FlushSubnormals flush;
  const int tile_bits = pass.tile.size();
  const int number_bits = pass.address_bits - tile_bits;
  const Index outer_mask = pass.outer_mask();
  const auto row_of = [&](Index tile) {
    return state_ + (tile >> number_bits << shape_.address_bits);
  };
  TileJob<Real> job;
  job.buffer = buffers_.template as<Real>() + worker * bit(tile_bits + 1);
  job.live_addresses = pass.live_bits == 0 ? 0 : bit(pass.live_bits);
  job.next_address = deposit(first, outer_mask);
  for (Index tile = first; tile < last; ++tile) {
    job.number = tile & low_bits(number_bits);
    job.first_position = shape_.rank << pass.address_bits | job.number << tile_bits;
    job.row = row_of(tile);
    job.first_address = std::exchange(job.next_address, deposit(tile + 1, outer_mask));
    job.next_row = tile + 1 < last ? row_of(tile + 1) : nullptr;
    // A tile's first address is its lowest. If that is not live, the tile is zero and stays so.
    if (pass.live_bits == 0 ? job.first_position == 0 : job.first_address < job.live_addresses) {
      kernel_.run(program, job);
    } else {
      const Index run = bit(tile_bits) / program.load.addresses.size();
      for (const Index address : program.load.addresses.from(job.first_address)) {
        std::fill_n(job.row + address, run, Real{0});
      }
    }
  }
}

template class PassRunner<float>;
template class PassRunner<double>;

}  // namespace qstride::kernels::cpu
