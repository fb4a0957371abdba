#include "circuits/load.h"

#include <optional>
#include <utility>

#include "circuits/formats/foreign.h"
#include "circuits/formats/json.h"
#include "circuits/formats/qasm/reader.h"
#include "circuits/formats/text_file.h"

namespace qstride {
namespace {

// Tells the format by the content. `folder` is that of the file, if the text comes from one.
Circuit parse_any(std::string_view text, std::string_view name,
                  const std::optional<std::filesystem::path>& folder) {
  formats::check_size(name, text.size());
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    formats::refuse_file(name, "is empty; a circuit is a JSON object or an OpenQASM program");
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    formats::refuse_file(name, "is UTF-16 or UTF-32 text; save it as UTF-8");
  }
  if (auto circuit = formats::from_foreign(text, name)) return std::move(*circuit);
  if (looks_like_qasm(text)) return from_qasm(text, name, {.folder = folder});
  return from_json(text, name);
}

}  // namespace

Circuit load(const std::filesystem::path& path) {
  return parse_file(formats::read_text(path), path);
}

Circuit parse_file(std::string_view text, const std::filesystem::path& path) {
  std::optional<std::filesystem::path> folder;
  if (is_regular_file(path)) folder = absolute(path).parent_path();
  return parse_any(text, path.string(), folder);
}

Circuit load(std::istream& stream, std::string_view name) {
  return parse(formats::read_text(stream, name), name);
}

Circuit parse(std::string_view text, std::string_view name) { return parse_any(text, name, {}); }

}  // namespace qstride
