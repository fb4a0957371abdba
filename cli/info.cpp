// qstride info
#include <nlohmann/json.hpp>
#include <string>

#include "cli/commands.h"
#include "cli/output.h"
#include "kernels/errors.h"
#include "simulator/system.h"

namespace qstride::cli {
namespace {

nlohmann::ordered_json as_json(const DeviceInfo& device) {
  return {{"description", device.description},
          {"free_bytes", device.free_bytes},
          {"max_qubits",
           {{"double", device.max_qubits(Precision::kDouble)},
            {"single", device.max_qubits(Precision::kSingle)}}}};
}

std::string as_json(const SystemInfo& system) {
  nlohmann::ordered_json object = {{"version", version()}, {"cpu", as_json(system.cpu)}};
  if (system.gpu) {
    object["gpu"] = as_json(*system.gpu);
  } else {
    object["no_gpu_reason"] = system.no_gpu_reason;
  }
  return object.dump() + '\n';
}

std::string as_text(const DeviceInfo& device) {
  return device.description + "\n     " + format_bytes(static_cast<double>(device.free_bytes)) +
         " free: up to " + std::to_string(device.max_qubits(Precision::kDouble)) +
         " qubits in double precision, " + std::to_string(device.max_qubits(Precision::kSingle)) +
         " in single";
}

std::string as_text(const SystemInfo& system) {
  return "qstride " + std::string(version()) + "\ncpu  " + as_text(system.cpu) + "\ngpu  " +
         (system.gpu ? as_text(*system.gpu) : "none: " + system.no_gpu_reason) + '\n';
}

}  // namespace

void info_command(bool json) {
  const SystemInfo system = system_info();
  emit(json ? as_json(system) : as_text(system));
}

}  // namespace qstride::cli
