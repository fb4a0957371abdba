// Reads a noise model from a file or from text, and writes one.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "circuits/noise/model.h"

namespace qstride {

// The content tells the format: qstride's own JSON, Aer's NoiseModel.to_dict, or IBM's backend
// properties. Both throw InputError, whose message starts with the path or `name`.
NoiseModel load_noise(const std::filesystem::path& path);
NoiseModel parse_noise(std::string_view text, std::string_view name);

// In qstride's own format.
std::string to_json(const NoiseModel& model);

}  // namespace qstride
