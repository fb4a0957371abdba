// A .npy file of amplitudes.
#pragma once

#include <filesystem>

#include "kernels/precision.h"
#include "simulator/whole_file.h"

namespace qstride {

// Writes the header, for 2^qubits amplitudes or for a square matrix of so many rows. The caller
// appends the amplitudes, and commits.
class NpyFile : public WholeFile {
 public:
  NpyFile(const std::filesystem::path& path, Precision precision, int qubits, bool matrix = false);
};

}  // namespace qstride
