// Maps, reductions and thin contractions on a GPU, against plain loops in double precision.
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>

#include "kernels/errors.h"
#include "kernels/tensor/cuda/gpu.h"
#include "kernels/tensor/cuda/tiles/thin.h"
#include "kernels/tensor/operators.h"
#include "tests/tensor_gpu/tile_nests.h"

namespace qstride::test::tiles {
namespace {

namespace gpu = kernels::tensor::cuda;

using Number = Complex<double>;

// Waits for the default stream.
void transfer(void* to, const void* from, std::size_t bytes) {
  ASSERT_EQ(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), cudaSuccess);
}

double size_of(Number z) { return std::fabs(z.re) + std::fabs(z.im); }

// A tensor on the card, with a margin on both sides, and its copy on the host.
class Buffer {
 public:
  // Its parts are near 1 in size, and exact in every type.
  Buffer(Random& random, Type type, std::array<std::int64_t, 2> ends)
      : type_(type),
        first_(8 + (below(random, 4) == 0 ? below(random, 8) : 0) - ends[0]),
        host_((first_ + ends[1] + 9) * element_bytes(type)),
        device_(gpu::scratch(host_.size(), 0, nullptr)) {
    const std::size_t part = element_bytes(real_type(type));
    for (std::size_t at = 0; at < host_.size(); at += part) {
      const auto half = static_cast<std::uint16_t>(0x3a00 + below(random, 0x300));
      const double wide = from_half(half);
      const auto single = static_cast<float>(wide);
      const std::array<const void*, 3> forms{&half, &single, &wide};
      std::memcpy(&host_[at], forms[static_cast<int>(real_type(type))], part);
    }
    transfer(device_.get(), host_.data(), host_.size());
  }

  Type type() const { return type_; }
  void* data() const {
    return static_cast<std::byte*>(device_.get()) + first_ * element_bytes(type_);
  }

  Number operator[](std::int64_t offset) const {
    const std::byte* const at = &host_[(first_ + offset) * element_bytes(type_)];
    return {part(at), is_complex(type_) ? part(at + element_bytes(type_) / 2) : 0};
  }

  // As the card has it now.
  Buffer fetched() const {
    Buffer result = *this;
    transfer(result.host_.data(), device_.get(), host_.size());
    return result;
  }

  void take(std::int64_t offset, const Buffer& other) {
    const std::size_t at = (first_ + offset) * element_bytes(type_);
    std::memcpy(&host_[at], &other.host_[at], element_bytes(type_));
  }

  bool operator==(const Buffer& other) const { return host_ == other.host_; }

 private:
  static double from_half(std::uint16_t bits) {
    const int exponent = bits >> 10 & 31;
    const double size = exponent == 31 ? kInfinity<double>
                                       : std::ldexp((bits & 1023) + (exponent > 0 ? 1024 : 0),
                                                    std::max(exponent, 1) - 25);
    return (bits & 0x8000) != 0 ? -size : size;
  }

  template <class T>
  static T read(const std::byte* at) {
    T value;
    std::memcpy(&value, at, sizeof(T));
    return value;
  }

  double part(const std::byte* at) const {
    if (real_type(type_) == Type::kFloat16) return from_half(read<std::uint16_t>(at));
    return real_type(type_) == Type::kFloat32 ? read<float>(at) : read<double>(at);
  }

  Type type_;
  std::int64_t first_;
  std::vector<std::byte> host_;
  std::shared_ptr<void> device_;
};

// An exact result, and the size of the numbers that went into it.
struct Expected {
  Number value;
  double size;
};

Number evaluate(const Buffer& buffer, Unary op, std::int64_t offset) {
  const Number z = buffer[offset];
  return is_complex(buffer.type()) ? apply(op, z) : Number{apply(op, z.re), 0};
}

Number combine(Binary op, Number a, Number b) {
  return op <= Binary::kProduct ? join(op, a, b) : Number{join(op, a.re, b.re), 0};
}

Number number(std::complex<double> z) { return {z.real(), z.imag()}; }

class TileKernel : public testing::Test {
 protected:
  void SetUp() override {
    try {
      gpu::scratch(1, 0, nullptr);
    } catch (const DeviceError& error) {
      GTEST_SKIP() << error.what();
    }
  }

  std::complex<double> random_scale(bool complex) {
    const int kind = below(random_, complex ? 3 : 2);
    return kind == 0 ? 1.0 : std::complex(-0.75, kind == 2 ? 0.5 : 0.0);
  }

  // Also, nothing but D's elements may change, and a second run must give the same bits.
  template <class Reference>
  void expect_result(const Kernel& kernel, Call call, const Axes& kept, Buffer d,
                     Reference reference) {
    call.output = d.data();
    kernel(call);
    const Buffer result = d.fetched();
    const double tolerance = std::array{1e-3, 4e-6, 1e-12}[static_cast<int>(real_type(d.type()))];
    std::int64_t wrong = 0;
    for_each_point(kept, {}, [&](const Offsets& at) {
      const Expected expected = reference(at);
      const bool overflows = real_type(d.type()) == Type::kFloat16 && expected.size > 60000;
      if (!overflows && !(size_of(result[at[kD]] - expected.value) <= tolerance * expected.size))
        ++wrong;
      d.take(at[kD], result);
    });
    EXPECT_EQ(wrong, 0) << "of " << volume(kept) << " in "
                        << tensor::kTypeNames[static_cast<int>(d.type())];
    EXPECT_TRUE(d == result);
    if (std::ranges::count(call.inputs, call.output) != 0) return;
    kernel(call);
    EXPECT_TRUE(d.fetched() == result);
  }

  // C is absent, apart from D, or D itself. `fold` gives the result without the scales.
  template <class Fold>
  void expect_fold(const Kernel& kernel, Call call, const Axes& kept, Type type, Semiring semiring,
                   Fold fold) {
    const Buffer d(random_, type, reach(kept, {}, kD));
    std::optional<Buffer> c;
    if (below(random_, 2) == 0)
      c = below(random_, 2) == 0 ? d : Buffer(random_, type, reach(kept, {}, kD));
    call.inputs[kC] = c ? c->data() : nullptr;
    call.scales = {random_scale(is_complex(type)), 1.0, random_scale(is_complex(type))};
    expect_result(kernel, call, kept, d, [&](const Offsets& at) {
      auto [value, size] = fold(at);
      value = combine(multiplication(semiring), number(call.scales[kA]), value);
      if (c) {
        value = combine(addition(semiring), value,
                        combine(multiplication(semiring), number(call.scales[kC]), (*c)[at[kD]]));
      }
      return Expected{value, size + 2};
    });
  }

  void expect_contraction(const Kernel& kernel, const ContractJob& job) {
    const Axes kept = kept_axes(job);
    SCOPED_TRACE(describe(kept, job.k));
    const Buffer a(random_, job.type, reach(kept, job.k, kA));
    const Buffer b(random_, job.type, reach(kept, job.k, kB));
    const auto op = [&](int i) { return job.conjugate[i] ? Unary::kConjugate : Unary::kIdentity; };
    Call call;
    call.inputs = {a.data(), b.data()};
    expect_fold(kernel, call, kept, job.type, job.semiring, [&](const Offsets& start) {
      Expected result{identity<Number>(addition(job.semiring)), 2};
      for_each_point(job.k, start, [&](const Offsets& at) {
        const Number term = combine(multiplication(job.semiring), evaluate(a, op(kA), at[kA]),
                                    evaluate(b, op(kB), at[kB]));
        result.value = combine(addition(job.semiring), result.value, term);
        if (job.semiring == Semiring::kPlusTimes) result.size += size_of(term);
      });
      return result;
    });
  }

  // The last job is large enough for a block to take several tiles.
  static std::int64_t most(int round) { return round == kRounds - 1 ? 5'000'000 : 100'000; }

  static constexpr int kRounds = 60;
  Random random_{static_cast<unsigned>(GTEST_FLAG_GET(random_seed))};
};

TEST_F(TileKernel, Maps) {
  for (int round = 0; round < kRounds; ++round) {
    const MapJob job = round == 0 ? three_layouts() : random_map(random_, most(round));
    SCOPED_TRACE(describe(job.axes, {}));
    std::vector<Buffer> inputs;
    Call call;
    bool complex = is_complex(job.output);
    for (const Binary op : job.joins) complex &= op <= Binary::kProduct;
    for (int i = 0; i < static_cast<int>(job.inputs.size()); ++i) {
      call.inputs[i] =
          inputs.emplace_back(random_, job.inputs[i].type, reach(job.axes, {}, i)).data();
      call.scales[i] = random_scale(complex);
    }
    const Buffer d(random_, job.output, reach(job.axes, {}, kD));
    expect_result(gpu::prepare(job, 0), call, job.axes, d, [&](const Offsets& at) {
      Expected result{{}, 1};
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        const Number term = number(call.scales[i]) * evaluate(inputs[i], job.inputs[i].op, at[i]);
        result.value = i == 0 ? term : combine(job.joins[i - 1], result.value, term);
        result.size *= 1 + size_of(term);
      }
      return result;
    });
  }
}

TEST_F(TileKernel, MapsInPlace) {
  const MapJob job{.axes = {{301, {1, 203, 0, 1}}, {203, {301, 1, 0, 301}}},
                   .inputs = {{Type::kFloat32}, {Type::kFloat32}},
                   .output = Type::kFloat32};
  const Buffer a(random_, job.output, reach(job.axes, {}, kA));
  const Buffer b(random_, job.output, reach(job.axes, {}, kB));
  Call call;
  call.inputs = {a.data(), b.data()};
  expect_result(gpu::prepare(job, 0), call, job.axes, a, [&](const Offsets& at) {
    return Expected{a[at[kA]] + b[at[kB]], 1};
  });
}

TEST_F(TileKernel, Reduces) {
  for (int round = 0; round < kRounds; ++round) {
    ReduceJob job = random_reduction(random_, most(round));
    // A long product leaves the range of its type.
    if (job.fold == Binary::kProduct && volume(job.folded) > 40) job.fold = Binary::kSum;
    SCOPED_TRACE(describe(job.kept, job.folded));
    const Buffer a(random_, job.input.type, reach(job.kept, job.folded, kA));
    Call call;
    call.inputs = {a.data()};
    expect_fold(gpu::prepare(job, 0), call, job.kept, result_type(job.input.op, job.input.type),
                Semiring::kPlusTimes, [&](const Offsets& start) {
                  Expected result{identity<Number>(job.fold), 0};
                  for_each_point(job.folded, start, [&](const Offsets& at) {
                    const Number term = evaluate(a, job.input.op, at[kA]);
                    result.value = combine(job.fold, result.value, term);
                    if (job.fold == Binary::kSum) result.size += size_of(term);
                  });
                  result.size += size_of(result.value) * (job.fold == Binary::kProduct ? 4 : 1);
                  return result;
                });
  }
}

TEST_F(TileKernel, ContractsThinly) {
  for (int round = 0; round < kRounds; ++round) {
    const ContractJob job = random_contraction(random_, most(round));
    expect_contraction(gpu::prepare_thin(job, 0), job);
  }
}

TEST_F(TileKernel, ContractsByTiles) {
  for (int round = 0; round < kRounds; ++round) {
    // Every few jobs have so few tiles that their depth is cut into parts.
    const ContractJob job = round % 6 == 0 ? random_product(random_, {2, 40, 30, 3000})
                                           : random_product(random_, {1 + round % 3, 300, 140, 50});
    expect_contraction(gpu::prepare(job, 0), job);
  }
}

// Equal terms are the worst case, as all their rounding errors lean the same way.
TEST_F(TileKernel, SumsMoreThan2To32FloatsAccurately) {
  constexpr std::int64_t kCount = 5'000'000'011;
  const ReduceJob job{
      .kept = {}, .folded = {{kCount, {0}}}, .input = {Type::kFloat32, Unary::kReciprocal}};
  const Buffer a(random_, Type::kFloat32, {});
  Call call;
  call.inputs = {a.data()};
  expect_result(gpu::prepare(job, 0), call, {}, Buffer(random_, Type::kFloat32, {}),
                [&](const Offsets&) {
                  return Expected{{kCount / a[0].re, 0}, kCount / 2.0};
                });
}

}  // namespace
}  // namespace qstride::test::tiles
