// A libFuzzer target for the readers. Any text is refused with an InputError, or gives a circuit
// that survives a round trip through JSON.
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "circuits/formats/json.h"
#include "circuits/formats/qasm/reader.h"
#include "circuits/load.h"
#include "circuits/outline.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace qstride;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  std::optional<Circuit> circuit;
  try {
    // Few steps keep each input short.
    circuit =
        looks_like_qasm(text) ? from_qasm(text, "f", {.max_steps = 20'000}) : parse(text, "f");
  } catch (const InputError&) {
    return 0;
  }
  const Circuit again = from_json(to_json(*circuit), "json");
  if (again.ops().size() != circuit->ops().size() ||
      Outline(again).measured_qubits() != Outline(*circuit).measured_qubits()) {
    throw std::logic_error("the round trip changed the circuit");
  }
  return 0;
}
