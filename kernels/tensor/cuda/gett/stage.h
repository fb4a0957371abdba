// Lays out the tiles of A and B in shared memory: loaders copy wide units in the order of device
// memory, and neither they nor the warps that read fragments meet bank conflicts.
#pragma once

#include "kernels/tensor/cuda/gett/code.h"

namespace qstride::kernels::tensor::cuda::gett {

// Fills in the sides' cells and copies, and `paired`, given their bits and the code's indices.
void lay_out_stages(Code& code, Type type, bool aligned);

}  // namespace qstride::kernels::tensor::cuda::gett
