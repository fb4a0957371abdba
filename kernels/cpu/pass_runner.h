// Runs passes over a state: compiles each, and hands its tiles to the threads.
#pragma once

#include <complex>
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

 private:
  void claim_new_pages(const Pass& pass, int workers, const Poll& poll);

  // Tiles are counted through all rows.
  void run_tiles(const Pass& pass, const Program<Real>& program, Index first, Index last,
                 int worker);

  const Shape& shape_;
  std::complex<Real>* state_;
  TileKernel<Real> kernel_;
  std::vector<Program<Real>> programs_;  // One for each worker that compiles.
  Buffer buffers_;                       // A tile for each worker.
};

}  // namespace qstride::kernels::cpu
