#include "circuits/noise/load.h"

#include "circuits/formats/text_file.h"
#include "circuits/noise/readers.h"

namespace qstride {
namespace noise {

std::vector<Complex> matrix_in(const Json& rows) {
  std::vector<Complex> matrix;
  for (const Json& row : rows.list()) {
    for (const Json& entry : row.list(rows.list().size())) {
      matrix.push_back(entry.is(Json::Type::kList)
                           ? Complex(entry.list(2)[0].number(), entry.list(2)[1].number())
                           : entry.number());
    }
  }
  return matrix;
}

std::shared_ptr<const ReadoutError> readout_error_in(const Json& rows) {
  std::shared_ptr<const ReadoutError> error;
  rows.locate(
      [&] { error = std::make_shared<const ReadoutError>(probabilities_of(matrix_in(rows))); });
  return error;
}

std::vector<int> qubits_in(const Json& list) {
  std::vector<int> qubits;
  for (const Json& each : list.list()) {
    qubits.push_back(static_cast<int>(each.integer(0, kMaxCircuitQubits - 1)));
  }
  return qubits;
}

std::vector<std::string> names_in(const Json& names) {
  if (names.is(Json::Type::kString)) return {names.string()};
  std::vector<std::string> all;
  for (const Json& name : names.list()) all.push_back(name.string());
  return all;
}

}  // namespace noise

NoiseModel parse_noise(std::string_view text, std::string_view name) {
  formats::check_size(name, text.size());
  text = formats::without_byte_order_mark(text);
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos || text[start] != '{') {
    formats::refuse_file(name,
                         "is no noise model, which is a JSON object in UTF-8: qstride's own, Aer's "
                         "NoiseModel.to_dict, or IBM's backend properties");
  }
  const formats::Source source{text, name};
  const noise::Json root = noise::Json::parse(source);
  if (root.find("errors") != nullptr) return noise::from_aer(root);
  if (root.find("qubits") != nullptr && root.find("gates") != nullptr) {
    return noise::from_calibration(root);
  }
  if (root.find("ops") != nullptr) root.fail("this is a circuit, not a noise model");
  if (root.find("coupling_map") != nullptr) {
    root.fail("this is a backend's configuration; its errors are in its properties");
  }
  return noise::from_native(root);
}

NoiseModel load_noise(const std::filesystem::path& path) {
  return parse_noise(formats::read_text(path), path.string());
}

}  // namespace qstride
