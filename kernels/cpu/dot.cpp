#include "kernels/cpu/dot.h"

#include <algorithm>
#include <numeric>
#include <type_traits>
#include <vector>

#include "kernels/cpu/instruction_set.h"
#include "kernels/cpu/run_pairs.h"
#include "kernels/cpu/team.h"
#include "kernels/run_order.h"

namespace qstride::kernels::cpu {
namespace {

bool is_packed(const AffineRange& range) {
  return range.origin == 0 && count_leading_units(range.columns) == std::ssize(range.columns);
}

template <class SumTask>
Complex sum_of_tasks(Index tasks, Index amplitudes, int threads, const Poll& poll,
                     SumTask sum_task) {
  if (tasks == 1) return sum_task(0);
  std::vector<Complex> sums(tasks);
  Team::run(
      Team(threads).workers_for(tasks, amplitudes), tasks,
      [&](Index task, int) { sums[task] = sum_task(task); }, poll);
  return std::accumulate(sums.begin(), sums.end(), Complex());
}

// Cuts packed amplitudes into runs, which are long enough for the hardware's prefetch.
template <class SumRun>
Complex sum_of_runs(Index count, int threads, const Poll& poll, SumRun sum_run) {
  const Index length = std::min(count, bit(16));
  return sum_of_tasks(count / length, count, threads, poll,
                      [&](Index task) { return sum_run(task * length, length); });
}

template <class Real>
double weight_of(const std::complex<Real>* amplitudes, Index count, int threads, const Poll& poll) {
  const auto weigh = instruction_sets().front().kernel<Real>().runs.weigh;
  const auto weigh_run = [&](Index first, Index length) {
    return weigh(amplitudes + first, length);
  };
  return sum_of_runs(count, threads, poll, weigh_run).real();
}

template <class BraReal, class KetReal>
Complex dot_of(const AmplitudeRange& bra, const AmplitudeRange& ket, int threads,
               const Poll& poll) {
  using Bra = const std::complex<BraReal>;
  using Ket = std::complex<KetReal>;
  const auto add_products = [&kernel = instruction_sets().front().kernel<BraReal>().runs] {
    if constexpr (std::is_same_v<BraReal, KetReal>) {
      return kernel.add_products;
    } else {
      return kernel.add_products_with_double;
    }
  }();
  auto* const bras = static_cast<Bra*>(bra.amplitudes);
  const auto* const kets = static_cast<const Ket*>(ket.amplitudes);
  const Index count = bit(static_cast<int>(bra.range.columns.size()));
  if (is_packed(bra.range) && is_packed(ket.range)) {
    return sum_of_runs(count, threads, poll, [&](Index first, Index length) {
      ProductSums sums;
      add_products(bras + first, kets + first, length, sums);
      return sums.value();
    });
  }
  const RunPairs pairs(bra.range, ket.range);
  return sum_of_tasks(pairs.tasks(), count, threads, poll, [&](Index task) {
    ProductSums sums;
    RunRoom<Ket> room;
    pairs.visit(bras, LiveAmplitudes<Ket>{kets}, task, [&](Bra* run, auto read) {
      add_products(run, read(room.data()), pairs.run_length(), sums);
    });
    return sums.value();
  });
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

double weight(const void* amplitudes, Precision precision, Index count, int threads,
              const Poll& poll) {
  return precision == Precision::kSingle
             ? weight_of(static_cast<const std::complex<float>*>(amplitudes), count, threads, poll)
             : weight_of(static_cast<const Complex*>(amplitudes), count, threads, poll);
}

}  // namespace qstride::kernels::cpu
