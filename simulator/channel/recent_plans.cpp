#include "simulator/channel/recent_plans.h"

#include <algorithm>
#include <list>

namespace qstride::channel {

void contract_again(const char* equation, const std::vector<tensor::ConstView>& inputs,
                    const tensor::View& output, const tensor::ContractOptions& options,
                    int threads) {
  struct Entry {
    const char* equation;
    tensor::Operands operands;
    tensor::Plan plan;
  };
  constexpr std::size_t kKept = 32;
  thread_local std::list<Entry> recent;  // The latest first.

  const auto found = std::ranges::find_if(recent, [&](const Entry& entry) {
    return entry.equation == equation && entry.operands.output == output.layout &&
           std::ranges::equal(entry.operands.inputs, inputs, {}, {}, &tensor::ConstView::layout);
  });
  if (found != recent.end()) {
    recent.splice(recent.begin(), recent, found);
  } else {
    tensor::Operands operands{.output = output.layout};
    for (const tensor::ConstView& input : inputs) operands.inputs.push_back(input.layout);
    recent.push_front({equation, operands, tensor::plan_contract(equation, operands, options)});
    if (recent.size() > kKept) recent.pop_back();
  }
  std::vector<const void*> addresses(inputs.size());
  std::ranges::transform(inputs, addresses.begin(), &tensor::ConstView::data);
  recent.front().plan.run(addresses, output.data, {}, {.threads = threads});
}

}  // namespace qstride::channel
