// Runs passes over a state: compiles each, and hands its tiles, or the parts of its direct steps,
// to the threads.
#pragma once

#include <complex>
#include <span>
#include <vector>

#include "kernels/backend.h"
#include "kernels/cpu/buffer.h"
#include "kernels/cpu/instruction_set.h"
#include "kernels/cpu/team.h"

namespace qstride::kernels::cpu {

template <class Real>
class PassRunner {
 public:
  PassRunner(const Shape& shape, std::complex<Real>* state, const TileKernel<Real>& kernel)
      : shape_(shape), state_(state), kernel_(kernel) {}

  void run(const Pass& pass, const Coefficients& coefficients, Team& team, const Poll& poll);

  // As Backend::run_probed().
  void run_probed(const Pass& pass, const Coefficients& coefficients, std::span<const Probe> probes,
                  std::span<double> sums, Team& team, const Poll& poll);

 private:
  // A worker compiles a row with numbers of its own for itself, and keeps it while the row lasts.
  struct OwnRow {
    Index row = 0;
    std::vector<Complex> values;
    Program<Real> program;
  };

  // One walk through all rows: over the tiles of a pass, or over the parts of one of its steps.
  struct Round {
    const Pass& pass;
    const Coefficients& coefficients;
    const Step* direct = nullptr;
  };

  void run(const Round& round, Team& team, const Poll& poll);
  void compile_with(const Round& round, const Complex* values, Program<Real>& program) const;
  const Program<Real>& program_of(const Round& round, Index row, OwnRow& own) const;
  int enlist(const Pass& pass, Index tiles, Index tile_work, Team& team);
  void claim_new_pages(const Pass& pass, int workers, const Poll& poll);

  // Tiles and parts are counted through all rows.
  void run_parts(const Pass& pass, const Program<Real>& program, Index first, Index last) const;
  void run_tiles(const Pass& pass, const Program<Real>& program, Index first, Index last,
                 int worker, double* sums = nullptr);

  const Shape& shape_;
  std::complex<Real>* state_;
  TileKernel<Real> kernel_;
  Program<Real> shared_;
  std::vector<OwnRow> own_;  // One for each worker.
  Buffer buffers_;           // A tile for each worker.
};

}  // namespace qstride::kernels::cpu
