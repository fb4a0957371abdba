// The formats of Cirq, IonQ and qsim, described in docs/formats.md.
#pragma once

#include <optional>
#include <string_view>

#include "circuits/circuit.h"
#include "circuits/formats/source.h"

namespace qstride::formats {

// Empty if the text is in none of these formats, which a glance at its start shows.
std::optional<Circuit> from_foreign(std::string_view text, std::string_view name);

Circuit from_cirq(const Source& source);
Circuit from_ionq(const Source& source);
Circuit from_qsim(const Source& source);

}  // namespace qstride::formats
