// qstride convert
#include <span>
#include <string>

#include "circuits/formats/json.h"
#include "circuits/formats/qasm_writer.h"
#include "cli/commands.h"
#include "cli/watch.h"
#include "gates/spelling.h"
#include "simulator/whole_file.h"

namespace qstride::cli {

void convert_command(const Circuit& circuit, const std::filesystem::path& output) {
  const std::string ending = lower_case(output.extension().string());
  if (ending != ".json" && ending != ".qasm") {
    throw InputError("the output's name must end in .json or .qasm, but is " + output.string());
  }
  const std::string text = ending == ".json" ? to_json(circuit) : to_qasm(circuit);
  const Watch watch;
  WholeFile file(output, static_cast<double>(text.size()));
  file.append(std::as_bytes(std::span(text)));
  Watch::check();
  file.commit();
}

}  // namespace qstride::cli
