// What the owner of an old driver or an old card is told.
#include "kernels/cuda/support.h"

#include <gmock/gmock.h>

#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

using kernels::cuda::require_card;
using kernels::cuda::require_driver;
using testing::AllOf;
using testing::HasSubstr;

TEST(Support, NamesAMissingOrOldDriver) {
  EXPECT_THAT(refusal<DeviceError>([] { require_driver(0, 13000); }),
              HasSubstr("no NVIDIA driver"));
  EXPECT_THAT(refusal<DeviceError>([] { require_driver(12040, 13000); }),
              AllOf(HasSubstr("CUDA 12.4"), HasSubstr("needs CUDA 13"), HasSubstr("update")));
  EXPECT_NO_THROW(require_driver(13000, 13010));
}

TEST(Support, NamesAnOldCard) {
  EXPECT_THAT(refusal<DeviceError>([] {
                require_card({"Tesla T4", 7, 5});
              }),
              AllOf(HasSubstr("Tesla T4"), HasSubstr("7.5"), HasSubstr("8.0")));
  EXPECT_NO_THROW(require_card({"A100", 8, 0}));
}

}  // namespace
}  // namespace qstride::test
