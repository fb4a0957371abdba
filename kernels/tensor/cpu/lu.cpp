// Shares a batch among threads, copies its matrices into work space, and reads off the results.
#include "kernels/tensor/cpu/lu.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "kernels/cpu/buffer.h"
#include "kernels/cpu/host.h"
#include "kernels/cpu/instruction_set.h"
#include "kernels/errors.h"
#include "kernels/tensor/cpu/cpu.h"
#include "kernels/tensor/cpu/watch.h"

namespace qstride::kernels::tensor::lu {
namespace {

using kernels::cpu::Buffer;
using kernels::cpu::Team;

// Above it, the traffic of a vector's worth of matrices in the caches outweighs the panels'
// overhead.
template <class T>
constexpr int kLargestByLanes = kComplex<T> ? 32 : 44;

// From here on one matrix has work for several threads.
constexpr int kSmallestShared = 384;

// A thread keeps so much work space between calls.
constexpr std::size_t kKeptBytes = std::size_t{64} << 20;

// Work space for one group of matrices: a vector's worth, or one that goes by panels.
template <class T>
class Desk {
 public:
  using Real = RealOf<T>;

  Desk(const Batch<T>& batch, int lanes, bool by_panels) : batch_(batch), lanes_(lanes) {
    constexpr std::int64_t kParts = kComplex<T> ? 2 : 1;
    const std::int64_t order = batch.order;
    // An odd number of cache lines keeps a column out of any one set of the cache.
    constexpr std::int64_t kLine = 64 / sizeof(Real);
    const std::int64_t padded = ((order + (kTileVectors + 1) * kMostLanes) / kLine | 1) * kLine;
    const std::int64_t row = by_panels ? kParts * padded : kParts * lanes * (order | 1);
    panel_.width = order < 96 ? 8 : order < 384 ? 16 : 32;
    const std::int64_t panel_size = by_panels ? panel_.width * row : 0;
    matrix_size_ = (by_panels ? order + kTileRows<T> : order) * row;
    const std::int64_t planes = (matrix_size_ + 2 * panel_size + 1) / 2 * 2;
    const std::int64_t entries = order * lanes;

    Real* const data = reserve((planes + order) * sizeof(Real) + entries * (sizeof(T) + 4));
    job_ = {.order = batch.order,
            .inverts = batch.inverts,
            .matrix = {data, row, by_panels ? 1 : kParts * lanes, by_panels ? padded : lanes},
            .rows = reinterpret_cast<int*>(data + planes + kParts * entries + order),
            .pivots = reinterpret_cast<T*>(data + planes),
            .determinants = determinants_.data()};
    panel_.columns = {data + matrix_size_, 1, row, padded};
    panel_.picked = data + matrix_size_ + panel_size;
    sums_ = data + planes + kParts * entries;
    if (by_panels) std::fill_n(data, planes, Real{0});
  }

  const Elimination<T>& job() const { return job_; }
  const Panel<T>& panel() const { return panel_; }

  void load(int lane, std::int64_t index) {
    const int order = batch_.order;
    const Planes<T> matrix = own(lane);
    const T* const source = batch_.matrix(index);
    const std::int64_t stride = batch_.column_stride;
    for (int i = 0; i < order; ++i) {
      const T* const row = source + i * batch_.row_stride;
#pragma GCC unroll 4
      for (int j = 0; j < order; ++j) matrix.set(i, j, row[j * stride]);
      job_.rows[i * lanes_ + lane] = i;
    }
    determinants_[lane] = {};
    if (batch_.condition != nullptr) norms_[lane] = norm(matrix);
  }

  // Lanes that get no matrix must still hold a regular one, and the identity is quickest to write.
  void fill_with_identities() {
    std::fill_n(job_.matrix.data, matrix_size_, Real{0});
    for (int lane = 0; lane < lanes_; ++lane) {
      for (int i = 0; i < batch_.order; ++i) {
        own(lane).set(i, i, from_parts<T>(1, 0));
        job_.rows[i * lanes_ + lane] = i;
      }
      determinants_[lane] = {};
    }
  }

  void store(int lane, std::int64_t index) {
    const Determinant<T>& determinant = determinants_[lane];
    const std::int64_t order = batch_.order;
    T* const inverse = batch_.inverse ? batch_.inverse + index * order * order : nullptr;
    Real inverse_norm = 0;
    if (batch_.inverts && determinant.regular()) {
      const Planes<T> matrix = own(lane);
      const int* const rows = job_.rows + lane;
      for (int k = 0; k < order; ++k) {
        const Scaled<T> pivot(job_.pivots[k * lanes_ + lane]);
        const T reciprocal = pivot.unit_reciprocal();
        matrix.set(k, k, matrix.get(k, k) + from_parts<T>(1, 0));
        for (int j = 0; j < order; ++j) {
          const T entry = pivot.scale * (matrix.get(k, j) * reciprocal);
          if (inverse != nullptr) inverse[k * order + rows[j * lanes_]] = entry;
          matrix.set(k, j, entry);
        }
      }
      if (batch_.condition != nullptr) inverse_norm = norm(matrix);
    } else if (inverse != nullptr) {
      std::fill_n(inverse, order * order, not_a_number<T>());
    }
    batch_.report(index, determinant, norms_[lane], inverse_norm);
  }

 private:
  Real* reserve(std::size_t bytes) {
    thread_local Buffer kept;
    Buffer& buffer = bytes <= kKeptBytes ? kept : passing_;
    if (bytes > kKeptBytes && bytes > kernels::cpu::free_memory()) {
      throw ResourceError("a matrix of order " + std::to_string(batch_.order) + " needs " +
                          format_bytes(static_cast<double>(bytes)) +
                          " of work space on each thread, but the CPU has " +
                          format_bytes(static_cast<double>(kernels::cpu::free_memory())) + " free");
    }
    if (buffer.size() < bytes) buffer = Buffer(bytes);
    return buffer.as<Real>();
  }

  Planes<T> own(int lane) const {
    Planes<T> matrix = job_.matrix;
    matrix.data += lane;
    return matrix;
  }

  Real norm(const Planes<T> matrix) const {
    const int order = batch_.order;
    std::fill_n(sums_, order, Real{0});
    for (int i = 0; i < order; ++i) {
      for (int j = 0; j < order; ++j) sums_[j] += modulus(matrix.get(i, j));
    }
    return std::accumulate(sums_, sums_ + order, Real{0},
                           [](Real a, Real b) { return widest(a, b); });
  }

  const Batch<T>& batch_;
  int lanes_;
  std::int64_t matrix_size_;
  Buffer passing_;
  Elimination<T> job_{};
  Panel<T> panel_{};
  Real* sums_;
  std::array<Determinant<T>, kMostLanes> determinants_;
  std::array<Real, kMostLanes> norms_{};
};

template <class T>
void factor_batch(const AllEliminators& all, const Batch<T>& batch, const Execution& execution) {
  const int threads = execution.threads;
  const auto& kernels = std::get<Eliminators<T>>(all);
  const Index order = batch.order;
  const bool by_panels = batch.order > kLargestByLanes<T>;
  const int lanes = by_panels ? 1 : kernels.lanes;
  const bool shared =
      order >= kSmallestShared &&
      2 * batch.count <= (threads == 0 ? kernels::cpu::available_threads() : threads);

  cpu::Watch watch(execution);
  const auto work = [&](Index first, Index last) {
    watch.check();
    Desk<T> desk(batch, lanes, by_panels);
    Team within(shared ? threads : 1);
    for (Index group = first; group < last; ++group) {
      const auto start = static_cast<std::int64_t>(group) * lanes;
      const auto used = static_cast<int>(std::min<std::int64_t>(lanes, batch.count - start));
      if (used < lanes) desk.fill_with_identities();
      for (int lane = 0; lane < used; ++lane) desk.load(lane, start + lane);
      if (by_panels) {
        kernels.by_panels(desk.job(), desk.panel(), within);
      } else {
        kernels.by_lanes(desk.job());
      }
      for (int lane = 0; lane < used; ++lane) desk.store(lane, start + lane);
    }
  };
  const Index cost = lanes * (order + 2) * (order + 2) * (1 + order / 64);
  Team team(shared ? 1 : threads);
  team.split((batch.count + lanes - 1) / lanes, cost, std::cref(work));
}

}  // namespace

void factor_with(const AllEliminators& eliminators, const LuCall& call) {
  with_batch(call, [&](const auto& batch) { factor_batch(eliminators, batch, call.execution); });
}

}  // namespace qstride::kernels::tensor::lu

namespace qstride::kernels::tensor::cpu {

void factor(const LuCall& call) {
  static const lu::AllEliminators fastest =
      lu::eliminators(kernels::cpu::instruction_sets().front().name);
  lu::factor_with(fastest, call);
}

}  // namespace qstride::kernels::tensor::cpu
