// Runs slogdet on one device or instruction set and in one type, on numbers held as complex
// doubles.
#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <ostream>
#include <string>
#include <vector>

#include "simulator/tensor/slogdet.h"

namespace qstride::test {

using Number = std::complex<double>;
using Numbers = std::vector<Number>;

struct LuSubject {
  tensor::Type type;
  int device;
  std::string instruction_set;  // Empty for the public function, which takes the fastest.
};

void PrintTo(const LuSubject& subject, std::ostream* out);
std::vector<LuSubject> lu_subjects(bool with_instruction_sets);

// The tensor that starts at numbers[offset].
struct Matrices {
  Numbers numbers;
  tensor::Extents extents;
  tensor::Extents strides{};
  std::int64_t offset = 0;
};

struct Wanted {
  bool inverse = true;
  bool condition = true;
};

struct Answers {
  Numbers sign;
  Numbers log_abs;
  Numbers inverse;
  Numbers condition;

  bool operator==(const Answers&) const = default;
};

// Skips, with the reason, a subject whose GPU is missing.
class Slogdet : public testing::TestWithParam<LuSubject> {
 protected:
  void SetUp() override;

  static bool complex() { return is_complex(GetParam().type); }
  static bool single() { return real_type(GetParam().type) == tensor::Type::kFloat32; }
  static bool on_gpu() { return GetParam().device != tensor::kHost; }
  static bool is_public() { return GetParam().instruction_set.empty(); }
  static double epsilon() { return single() ? 0x1p-23 : 0x1p-52; }

  static Answers run(const Matrices& matrices, Wanted wanted = {}, int threads = 0);
};

class PublicSlogdet : public Slogdet {};

}  // namespace qstride::test
