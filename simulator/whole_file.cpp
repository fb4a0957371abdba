#include "simulator/whole_file.h"

#include <unistd.h>

#include <cerrno>
#include <random>
#include <string>
#include <system_error>

#include "gates/errors.h"
#include "kernels/errors.h"

namespace qstride {

namespace fs = std::filesystem;

WholeFile::WholeFile(const fs::path& path, double bytes) : path_(path) {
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

  if (const auto free = static_cast<double>(fs::space(temporary, error).available); bytes > free) {
    throw ResourceError("cannot write " + path.string() + ": it needs " + format_bytes(bytes) +
                        ", but the disk has " + format_bytes(free) + " free");
  }
}

void WholeFile::append(std::span<const std::byte> bytes) {
  if (std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) != 1) fail(errno);
}

void WholeFile::commit() {
  if (std::fflush(file_.get()) != 0 || fsync(fileno(file_.get())) != 0 ||
      std::rename(file_.get_deleter().temporary.c_str(), target_.c_str()) != 0) {
    fail(errno);
  }
  file_.reset();
}

// After a commit there is nothing left to remove, and closing has nothing left to write.
void WholeFile::Discard::operator()(std::FILE* file) const {
  std::fclose(file);
  std::remove(temporary.c_str());
}

void WholeFile::fail(int error) const {
  const std::string message =
      "cannot write " + path_.string() + ": " + std::generic_category().message(error);
  if (error == ENOSPC || error == EDQUOT || error == EFBIG || error == EIO) {
    throw ResourceError(message);
  }
  throw InputError(message);
}

}  // namespace qstride
