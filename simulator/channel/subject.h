// Reads a file that holds a channel, a noise model or a circuit. Its content tells which.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <string_view>
#include <variant>

#include "circuits/noise/model.h"
#include "simulator/channel/channel.h"

namespace qstride::channel {

using Subject = std::variant<Channel, NoiseModel, Circuit>;

// A channel is JSON: a channel op of a circuit, an error of a noise model, a list of Kraus
// matrices, or an object with one of "matrices", "superoperator", "choi" and "ptm". Both throw
// InputError, whose message starts with the path or `name`.
Subject load_subject(const std::filesystem::path& path);
Subject load_subject(std::istream& stream, std::string_view name);

}  // namespace qstride::channel
