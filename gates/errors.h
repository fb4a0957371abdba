// The error for everything that a caller can get wrong.
#pragma once

#include <stdexcept>

namespace qstride {

// A wrong call or input. The message gives the place, the value, the limit and the remedy.
class InputError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

}  // namespace qstride
