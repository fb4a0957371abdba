// Reads NumPy's .npy format, in versions 1.0 to 3.0.
#pragma once

#include <filesystem>
#include <memory>

#include "simulator/tensor/view.h"

namespace qstride {

struct NpyArray {
  tensor::ConstView view;
  std::shared_ptr<const void> owner;
};

// The file is mapped. Its numbers are copied only if they are integers or booleans, which become
// float64, or if they are byte-swapped or not aligned. Throws InputError, without the path.
NpyArray read_npy(const std::filesystem::path& path);

}  // namespace qstride
