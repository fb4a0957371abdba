// Failures of the machine, as opposed to faults in the input.
#pragma once

#include <stdexcept>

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

}  // namespace qstride
