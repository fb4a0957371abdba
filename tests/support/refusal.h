// For tests of error messages: EXPECT_THAT(refusal([&] { ... }), HasSubstr("...")).
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "gates/errors.h"

namespace qstride::test {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

// The message of the Error that `call` throws.
template <class Error = InputError, class Call>
std::string refusal(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "(accepted)";
}

}  // namespace qstride::test
