#include "simulator/npy_file.h"

#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <random>
#include <string>
#include <system_error>

#include "gates/errors.h"
#include "kernels/bits.h"
#include "kernels/errors.h"

namespace qstride {
namespace {

namespace fs = std::filesystem;

// Format 1.0: the magic string, the version, the length of the rest, and a dictionary that is
// padded so that the data start at a multiple of 64 bytes.
std::string npy_header(Precision precision, int qubits) {
  using namespace std::string_literals;  // NOLINT(google-build-using-namespace)
  std::string header =
      "\x93NUMPY\x01\x00\x76\x00{'descr': '<c"s + std::to_string(amplitude_bytes(precision)) +
      "', 'fortran_order': False, 'shape': (" + std::to_string(kernels::bit(qubits)) + ",), }";
  header.resize(127, ' ');
  return header + '\n';
}

}  // namespace

NpyFile::NpyFile(const fs::path& path, Precision precision, int qubits) : path_(path) {
  std::error_code error;
  target_ = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) fail(error.value());
  const fs::file_status old = fs::status(target_, error);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    throw InputError("cannot write " + path.string() + ": it exists and is not a regular file");
  }
  if (fs::exists(old) && access(target_.c_str(), W_OK) != 0) fail(errno);

  const fs::path temporary =
      target_.parent_path() / (".qstride-" + std::to_string(std::random_device()()) + ".part");
  std::FILE* file = std::fopen(temporary.c_str(), "wbx");
  if (file == nullptr) fail(errno);
  file_ = {file, Discard{temporary}};
  if (fs::exists(old)) fs::permissions(temporary, old.permissions(), error);

  const double needed = std::ldexp(static_cast<double>(amplitude_bytes(precision)), qubits);
  if (const auto free = static_cast<double>(fs::space(temporary, error).available); needed > free) {
    throw ResourceError("cannot write " + path.string() + ": it needs " + format_bytes(needed) +
                        ", but the disk has " + format_bytes(free) + " free");
  }
  const std::string header = npy_header(precision, qubits);
  append(std::as_bytes(std::span(header)));
}

void NpyFile::append(std::span<const std::byte> amplitudes) {
  if (std::fwrite(amplitudes.data(), amplitudes.size(), 1, file_.get()) != 1) fail(errno);
}

void NpyFile::commit() {
  if (std::fflush(file_.get()) != 0 || fsync(fileno(file_.get())) != 0 ||
      std::rename(file_.get_deleter().temporary.c_str(), target_.c_str()) != 0) {
    fail(errno);
  }
  file_.reset();
}

// After a commit there is nothing left to remove, and closing has nothing left to write.
void NpyFile::Discard::operator()(std::FILE* file) const {
  std::fclose(file);
  std::remove(temporary.c_str());
}

void NpyFile::fail(int error) const {
  const std::string message =
      "cannot write " + path_.string() + ": " + std::generic_category().message(error);
  if (error == ENOSPC || error == EDQUOT || error == EFBIG || error == EIO) {
    throw ResourceError(message);
  }
  throw InputError(message);
}

}  // namespace qstride
