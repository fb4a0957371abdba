#include "simulator/channel/superoperator.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "simulator/channel/recent_plans.h"

namespace qstride::channel {

void build_superoperators(const Complex* kraus, int qubits, std::int64_t count, std::int64_t rank,
                          Complex* out, int threads) {
  const std::int64_t size = std::int64_t{1} << qubits;
  const tensor::ConstView all = tensor::view(kraus, {count, rank, size, size});
  contract_again("nkac,nkbd->nabcd", {all, all}, tensor::view(out, {count, size, size, size, size}),
                 {.conjugate = {true, false}}, threads);
}

void build_superoperators(const std::function<KrausSet(std::int64_t)>& set_of, int qubits,
                          std::int64_t count, Complex* out, int threads) {
  const std::int64_t entries = std::int64_t{1} << (2 * qubits);
  std::int64_t rank = 0;
  std::vector<Complex> stack;  // Zeros fill each set up to `rank`.
  for (std::int64_t i = 0; i < count; ++i) {
    const KrausSet set = set_of(i);
    if (std::ssize(set) > rank) {
      std::vector<Complex> wider(count * std::ssize(set) * entries);
      for (std::int64_t j = 0; j < i; ++j) {
        std::copy_n(&stack[j * rank * entries], rank * entries, &wider[j * set.size() * entries]);
      }
      stack = std::move(wider);
      rank = std::ssize(set);
    }
    Complex* next = &stack[i * rank * entries];
    for (const std::vector<Complex>& matrix : set) next = std::ranges::copy(matrix, next).out;
  }
  build_superoperators(stack.data(), qubits, count, rank, out, threads);
}

void compose_superoperators(const Superoperators& first, const Superoperators& second,
                            std::span<const int> places, Complex* out) {
  const std::int64_t count = first.count == 1 ? second.count : first.count;
  const std::vector<int> all = first_qubits(first.qubits);
  if (std::ranges::equal(places, all)) {
    const std::int64_t order = std::int64_t{1} << (2 * first.qubits);
    return contract_again("nab,nbc->nac",
                          {tensor::view(second.data, {second.count, order, order}),
                           tensor::view(first.data, {first.count, order, order})},
                          tensor::view(out, {count, order, order}));
  }
  // What passes from the first to the second is named after the first's output.
  constexpr int kPassing = 4 * kMaxChannelQubits;
  const tensor::Modes output = bit_modes(all);
  tensor::Modes earlier = output;
  tensor::Modes later = bit_modes(places);
  const std::size_t half = 2 * places.size();
  for (std::size_t i = 1; i <= half; ++i) {
    later[half + i] = *std::ranges::find(earlier, later[i]) += kPassing;
  }
  tensor::contract({{later, earlier}, output},
                   {tensor::view(second.data, bit_extents(second.count, second.qubits)),
                    tensor::view(first.data, bit_extents(first.count, first.qubits))},
                   tensor::view(out, bit_extents(count, first.qubits)));
}

tensor::Modes bit_modes(std::span<const int> qubits) {
  tensor::Modes modes{kBatchMode};
  for (const Part part : {kOutputColumn, kOutputRow, kInputColumn, kInputRow}) {
    for (std::size_t i = qubits.size(); i-- > 0;) modes.push_back(bit_mode(part, qubits[i]));
  }
  return modes;
}

std::vector<std::int64_t> bit_extents(std::int64_t count, int qubits) {
  std::vector<std::int64_t> extents{count};
  extents.resize(1 + 4 * qubits, 2);
  return extents;
}

std::vector<int> first_qubits(int count) {
  std::vector<int> qubits(count);
  std::iota(qubits.begin(), qubits.end(), 0);
  return qubits;
}

}  // namespace qstride::channel
