// The entropy of a reduced density matrix, from the eigenvalues of each block.
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "kernels/cuda/gpu.h"
#include "kernels/cuda/measures.h"
#include "kernels/tensor/cuda/eigenvalues.h"
#include "simulator/state/reduced.h"
#include "simulator/state/spectrum.h"

namespace qstride {
namespace {

// The CPU solves a smaller block in less time than a GPU, or than cuSOLVER takes to load.
constexpr int kFewestBitsSolvedOnGpu = 7;
constexpr int kFewestBitsForCusolver = 10;

}  // namespace

double Reduced::entropy(int threads, const Progress& progress) && {
  const std::size_t block = kernels::bit(2 * within.size());
  const std::span<Complex> entries = blocks.in_place();
  std::vector<Complex> copy;  // Of blocks that are on a GPU, once the host needs them.
  double trace = 0;
  double sum = 0;
  for (std::size_t first = 0; first < entries.size(); first += block) {
    std::optional<std::vector<double>> values;
    if (blocks.on_gpu() && within.size() >= kFewestBitsSolvedOnGpu) {
      if (progress) progress(static_cast<double>(first) / static_cast<double>(entries.size()));
      const auto matrix = entries.subspan(first, block);
      values = kernels::cuda::eigenvalues(matrix);
      if (!values && within.size() >= kFewestBitsForCusolver) {
        values = kernels::tensor::cuda::eigenvalues(matrix, kernels::cuda::card_number(),
                                                    kernels::cuda::stream());
      }
    }
    if (!values) {
      if (blocks.on_gpu() && copy.empty()) copy = blocks.numbers();
      values = eigenvalues((copy.empty() ? entries : std::span(copy)).subspan(first, block),
                           threads, progress);
    }
    // Smaller ones are rounding, of which only the positive half would count.
    const double least = 4 * std::numeric_limits<double>::epsilon() * std::ranges::max(*values);
    for (const double value : *values) {
      trace += value;
      sum += value > least ? value * std::log2(value) : 0;
    }
  }
  return std::max(0.0, std::log2(trace) - sum / trace);
}

}  // namespace qstride
