// Planning a contraction takes longer than running it on one narrow channel, so plans are kept.
#pragma once

#include "simulator/tensor/operations.h"

namespace qstride::channel {

// As tensor::contract. `equation` is a literal, and goes with the same options at every call.
void contract_again(const char* equation, const std::vector<tensor::ConstView>& inputs,
                    const tensor::View& output, const tensor::ContractOptions& options = {},
                    int threads = 0);

}  // namespace qstride::channel
