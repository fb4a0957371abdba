#include "kernels/cpu/dot.h"

#include <numeric>
#include <type_traits>
#include <vector>

#include "kernels/cpu/instruction_set.h"
#include "kernels/cpu/run_pairs.h"
#include "kernels/cpu/team.h"

namespace qstride::kernels::cpu {
namespace {

template <class BraReal, class KetReal>
Complex dot_of(const AmplitudeRange& bra, const AmplitudeRange& ket, int threads,
               const Poll& poll) {
  using Bra = const std::complex<BraReal>;
  using Ket = std::complex<KetReal>;
  const RunPairs pairs(bra.range, ket.range);
  const RunKernel<BraReal>& kernel = instruction_sets().front().kernel<BraReal>().runs;
  const auto sum_task = [&](Index task) {
    ProductSums sums;
    RunRoom<Ket> room;
    const auto add = [&](Bra* run, auto read) {
      if constexpr (std::is_same_v<BraReal, KetReal>) {
        kernel.add_products(run, read(room.data()), pairs.run_length(), sums);
      } else {
        kernel.add_products_with_double(run, read(room.data()), pairs.run_length(), sums);
      }
    };
    const LiveAmplitudes<Ket> kets{static_cast<const Ket*>(ket.amplitudes)};
    pairs.visit(static_cast<Bra*>(bra.amplitudes), kets, task, add);
    return sums.value();
  };
  if (pairs.tasks() == 1) return sum_task(0);
  std::vector<Complex> sums(pairs.tasks());
  const int workers =
      Team(threads).workers_for(sums.size(), bit(static_cast<int>(bra.range.columns.size())));
  Team::run(
      workers, sums.size(), [&](Index task, int) { sums[task] = sum_task(task); }, poll);
  return std::accumulate(sums.begin(), sums.end(), Complex());
}

}  // namespace

Complex dot(const AmplitudeRange& bra, const AmplitudeRange& ket, int threads, const Poll& poll) {
  if (bra.precision == ket.precision) {
    return bra.precision == Precision::kSingle ? dot_of<float, float>(bra, ket, threads, poll)
                                               : dot_of<double, double>(bra, ket, threads, poll);
  }
  return bra.precision == Precision::kSingle
             ? dot_of<float, double>(bra, ket, threads, poll)
             : std::conj(dot_of<float, double>(ket, bra, threads, poll));
}

}  // namespace qstride::kernels::cpu
