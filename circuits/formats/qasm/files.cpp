#include "circuits/formats/qasm/files.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <system_error>

#include "circuits/formats/source.h"
#include "circuits/formats/text_file.h"
#include "gates/spelling.h"

namespace qstride::qasm {

namespace fs = std::filesystem;

Files::Files(std::string_view text, std::string_view name, const QasmOptions& options)
    : files_{{std::string(name), options.folder, formats::without_byte_order_mark(text)}},
      bytes_(text.size()) {}

fs::path Files::resolve(const Node& statement, const File& from) const {
  const std::string start = "cannot include " + quote(statement.text) + ": ";
  if (!from.folder) {
    statement.fail(start +
                   "text that comes from no file has no folder; load the circuit by its path");
  }
  if (statement.text.find('\0') != std::string_view::npos) statement.fail(start + "it is no path");
  const fs::path written = *from.folder / statement.text;
  std::error_code error;
  const fs::path root = fs::canonical(*main().folder / ".", error);
  fs::path real = error ? root : fs::weakly_canonical(fs::absolute(written), error);
  if (error) statement.fail(start + error.message());
  if (std::ranges::mismatch(root, real).in1 != root.end()) {
    statement.fail(start + "it lies outside the circuit's folder; copy it there");
  }
  // Only a path that exists has all its links resolved.
  if (!fs::is_regular_file(written, error)) statement.fail(start + "there is no such regular file");
  return real;
}

const File& Files::include(const Node& statement, const File& from) {
  if (from.depth == kMaxIncludeDepth || files_.size() > kMaxIncludes) {
    statement.fail("includes are beyond the limit of " + count_of(kMaxIncludeDepth, "level") +
                   " or " + count_of(kMaxIncludes, "file") + "; does a file include itself?");
  }
  const fs::path path = resolve(statement, from);
  File& file = files_.emplace_back(File{path.string(), path.parent_path()});
  file.depth = from.depth + 1;
  try {
    file.storage = formats::read_text(path);
    formats::check_size(main().name, bytes_ += file.storage.size());
  } catch (const InputError& error) {
    statement.fail(error.what());
  }
  file.text = formats::without_byte_order_mark(file.storage);
  return file;
}

std::string Files::place(const char* at) const {
  for (const File& file : files_) {
    const char* start = file.text.data();
    if (std::less_equal{}(start, at) && std::less_equal{}(at, start + file.text.size())) {
      return formats::Source{file.text, file.name}.place(at - start);
    }
  }
  return main().name;
}

Origins Files::origins(const std::vector<OpSource>& sources) const {
  const auto byte_of = [&](std::uint32_t i) { return sources[i].at; };
  std::vector<std::uint32_t> order(sources.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::ranges::is_sorted(order, {}, byte_of)) std::ranges::sort(order, {}, byte_of);

  Origins result{{}, std::vector<Origins::Entry>(sources.size())};
  for (const File& file : files_) {
    const char* passed = file.text.data();
    const auto first = std::ranges::lower_bound(order, passed, {}, byte_of);
    const auto last = std::ranges::lower_bound(order, passed + file.text.size(), {}, byte_of);
    formats::Position position;
    for (auto each = first; each != last; ++each) {
      const OpSource& source = sources[*each];
      position.advance({passed, source.at});
      passed = source.at;
      result.entries[*each] = {source.op, static_cast<std::uint32_t>(result.files.size()),
                               static_cast<std::uint32_t>(position.line),
                               static_cast<std::uint32_t>(position.column)};
    }
    result.files.push_back(file.name);
  }
  return result;
}

}  // namespace qstride::qasm
