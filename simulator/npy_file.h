// A .npy file of amplitudes that appears whole or not at all.
#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>

#include "kernels/precision.h"

namespace qstride {

class NpyFile {
 public:
  // Starts a temporary file beside `path`, so that a bad path or a full disk shows before any work.
  NpyFile(const std::filesystem::path& path, Precision precision, int qubits);

  void append(std::span<const std::byte> amplitudes);

  // Gives the file its name. Without this, the destructor removes it.
  void commit();

 private:
  struct Discard {
    std::filesystem::path temporary;
    void operator()(std::FILE* file) const;
  };

  [[noreturn]] void fail(int error) const;

  std::filesystem::path path_;
  std::filesystem::path target_;  // With links followed.
  std::unique_ptr<std::FILE, Discard> file_;
};

}  // namespace qstride
