// A reader for each format of noise model, and the values that they have in common.
#pragma once

#include <initializer_list>
#include <memory>
#include <vector>

#include "circuits/formats/json_tree.h"
#include "circuits/noise/model.h"

namespace qstride::noise {

using formats::Json;

NoiseModel from_native(const Json& root);
NoiseModel from_aer(const Json& root);
NoiseModel from_calibration(const Json& root);

void allow_keys(const Json& object, std::initializer_list<std::string_view> keys);

// All of a channel but its "params".
ChannelSpec spec_in(const Json& object, std::string_view name_key, std::string_view qubits_key);

// Square, row by row. An entry is a number or a pair [re, im].
std::vector<Complex> matrix_in(const Json& rows);
std::shared_ptr<const ReadoutError> readout_error_in(const Json& rows);
std::vector<int> qubits_in(const Json& list);

// A list of strings, or one.
std::vector<std::string> names_in(const Json& names);

}  // namespace qstride::noise
