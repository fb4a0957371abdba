// The fixture of backend_suite.h: a Backend, and beside it the state that it should hold.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>
#include <limits>
#include <memory>
#include <ostream>
#include <random>
#include <string>
#include <vector>

#include "kernels/backend.h"
#include "tests/support/pass_reference.h"
#include "tests/support/random_pass.h"

namespace qstride::test {

// A back end in one precision.
struct BackendSubject {
  std::string name;  // Letters, digits and underscores.
  Precision precision = Precision::kDouble;
  std::function<kernels::PassLimits(int qubits)> limits;
  std::function<std::unique_ptr<kernels::Backend>(const kernels::Shape&)> make;
  // Between the host and Backend::data(), in either direction.
  std::function<void(void* to, const void* from, std::size_t bytes)> copy;

  friend std::ostream& operator<<(std::ostream& out, const BackendSubject& subject) {
    return out << subject.name;
  }
};

inline std::string subject_name(const testing::TestParamInfo<BackendSubject>& info) {
  return info.param.name;
}

class BackendSuite : public testing::TestWithParam<BackendSubject> {
 protected:
  using Amplitudes = std::vector<kernels::Complex>;

  static kernels::PassLimits limits(int qubits) { return GetParam().limits(qubits); }
  static bool single() { return GetParam().precision == Precision::kSingle; }
  static double tolerance() { return single() ? 1e-5 : 1e-12; }

  // The smallest state that has four tiles.
  static int tiled_qubits() {
    int qubits = 1;
    while (qubits < limits(qubits).tile_bits + 2) ++qubits;
    return qubits;
  }

  // Makes a back end with random rows of about unit norm, and NaN at addresses that are not live.
  void start(int address_bits, int live_bits, std::size_t rows = 1, kernels::Index rank = 0) {
    shape_ = {GetParam().precision, address_bits, rows, rank};
    backend_ = GetParam().make(shape_);
    state_.assign(rows << address_bits, std::numeric_limits<double>::quiet_NaN());
    // The parts are floats, so that both precisions hold them exactly.
    const auto part = [&] {
      return std::ldexp(static_cast<double>(random_() >> 44) - 0x1p19, -19 - live_bits / 2);
    };
    for (std::size_t row = 0; row < rows && live_bits > 0; ++row) {
      for (kernels::Index i = 0; i < kernels::bit(live_bits); ++i) {
        state_[(row << address_bits) + i] = {part(), part()};
      }
    }
    upload();
  }

  void upload() {
    const std::vector<std::complex<float>> narrow(state_.begin(), state_.end());
    GetParam().copy(backend_->data(),
                    single() ? static_cast<const void*>(narrow.data()) : state_.data(),
                    state_.size() * amplitude_bytes(shape_.precision));
  }

  Amplitudes download() {
    backend_->wait([](double) {});
    return fetch(state_.size(), [&](void* out) {
      GetParam().copy(out, backend_->data(), state_.size() * amplitude_bytes(shape_.precision));
    });
  }

  Amplitudes gather(int live_bits, const kernels::AffineRange& range) {
    return fetch(std::size_t{1} << range.columns.size(),
                 [&](void* out) { backend_->gather(live_bits, range, out); });
  }

  // Runs a random pass within the limits for `qubits`, and compares all memory, touched or not.
  void check_pass(int qubits, const PassRecipe& recipe, std::size_t rows = 1,
                  kernels::Index rank = 0) {
    start(std::clamp(qubits, recipe.address_bits, recipe.address_bits + 1), recipe.live_bits, rows,
          rank);
    const auto [pass, coefficients] = random_pass(limits(qubits), recipe, random_);
    backend_->run(pass, coefficients, [](double) {});
    run_pass_reference(shape_, pass, coefficients, state_);
    const Amplitudes actual = download();
    double error = 0;
    double norm = 0;
    for (std::size_t i = 0; i < actual.size(); ++i) {
      if (std::isnan(state_[i].real()) && std::isnan(actual[i].real())) continue;
      error += std::norm(actual[i] - state_[i]);
      norm += std::norm(state_[i]);
    }
    EXPECT_LE(std::sqrt(error), tolerance() * std::sqrt(norm))
        << "qubits " << qubits << ", address bits " << recipe.address_bits << ", live bits "
        << recipe.live_bits << ", width up to " << recipe.max_width << ", rows " << rows;
  }

  std::mt19937_64 random_{1};
  kernels::Shape shape_;
  std::unique_ptr<kernels::Backend> backend_;
  Amplitudes state_;

 private:
  static Amplitudes fetch(std::size_t count, const std::function<void(void*)>& fill) {
    if (single()) {
      std::vector<std::complex<float>> narrow(count);
      fill(narrow.data());
      return {narrow.begin(), narrow.end()};
    }
    Amplitudes wide(count);
    fill(wide.data());
    return wide;
  }
};

}  // namespace qstride::test
