// Failures of the machine, as opposed to faults in the input.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace qstride {

// Too little memory or disk. The message gives the bytes needed and the bytes free.
class ResourceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A missing, unsupported or faulty device.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// As people read a size: "16 GiB".
inline std::string format_bytes(double bytes) {
  constexpr std::array kUnits{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  std::ostringstream text;
  text.precision(4);
  text << bytes << ' ' << kUnits[unit];
  return text.str();
}

[[noreturn]] inline void throw_out_of_memory(std::string_view device, double needed,
                                             std::uint64_t free) {
  std::ostringstream text;
  text.precision(20);
  text << "the state needs " << format_bytes(needed) << " (" << needed << " bytes), but the "
       << device << " has " << format_bytes(static_cast<double>(free)) << " (" << free
       << " bytes) free; each qubit fewer halves the need, and so does single precision";
  throw ResourceError(text.str());
}

}  // namespace qstride
