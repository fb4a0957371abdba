#include "kernels/tensor/cpu/stream.h"

#include <cstring>

namespace qstride::kernels::tensor::cpu {

void Stream::view(const std::byte* data, Type type, std::int64_t count) {
  data_ = data;
  type_ = type;
  count_ = count;
  step_ = Step::kNone;
}

void Stream::load(const Copy& gather, const std::byte* data, Type type, std::int64_t count,
                  const Lookahead& ahead) {
  view(data, type, count);
  if (gather.kind == Copy::Kind::kWhole) return;
  hold(Step::kGather, type);
  gather_ = &gather;
  ahead_ = ahead;
}

void Stream::convert(Type type) {
  if (real_type(type) != real_type(type_)) {
    // Half precision is made complex while it is wider.
    if (is_complex(type) && real_type(type) == Type::kFloat16) convert(complex_type(type_));
    hold(Step::kConvert, is_complex(type_) ? complex_type(type) : real_type(type));
  }
  if (is_complex(type) && !is_complex(type_)) hold(Step::kConvert, type);
}

void Stream::apply(Unary op) {
  if (op == Unary::kIdentity) return;
  if (!is_complex(type_) && (op == Unary::kConjugate || op == Unary::kReal)) return;
  hold(Step::kApply, result_type(op, type_));
  unary_ = op;
}

void Stream::scale(Binary op, std::complex<double> constant) {
  if (constant == (op == Binary::kProduct ? 1.0 : 0.0)) return;
  if (constant.imag() != 0) convert(complex_type(type_));
  hold(Step::kScale, type_);
  binary_ = op;
  constant_ = constant;
}

void Stream::join(Binary op, Stream& other) {
  convert(promote(type_, other.type_));
  other.convert(type_);
  hold(Step::kJoin, type_);
  binary_ = op;
  other_ = other.data();
}

void Stream::fold_columns(Binary op, std::int64_t width) {
  if (count_ == width) return;
  const std::byte* in = data();
  std::byte* const out = spare();
  const std::int64_t row_bytes = width * static_cast<std::int64_t>(element_bytes(type_));
  for (std::int64_t rows = count_ / width; rows > 1; in = out) {
    const std::int64_t pairs = rows / 2;
    rows -= pairs;
    routines_.join(op, type_, in, in + rows * row_bytes, out, pairs * width);
    if (pairs < rows && in != out) {
      std::memcpy(out + pairs * row_bytes, in + pairs * row_bytes, row_bytes);
    }
  }
  view(out, type_, width);
}

void Stream::fold_rows(Binary op, std::int64_t height) {
  const bool is_dot = step_ == Step::kJoin && binary_ == Binary::kProduct && op == Binary::kSum &&
                      !is_complex(type_);
  const std::byte* const in = is_dot ? data_ : data();
  routines_.fold_rows(op, type_, in, is_dot ? other_ : nullptr, spare(), height, count_ / height);
  view(spare(), type_, height);
}

const std::byte* Stream::data() {
  if (step_ != Step::kNone) {
    write(spare());
    view(spare(), type_, count_);
  }
  return data_;
}

void Stream::write(std::byte* dense) {
  switch (step_) {
    case Step::kNone:
      std::memmove(dense, data_, count_ * element_bytes(type_));
      return;
    case Step::kGather:
      return routines_.copy(*gather_, data_, dense, ahead_);
    case Step::kConvert:
      return routines_.convert(input_type_, type_, data_, dense, count_);
    case Step::kApply:
      return routines_.apply(unary_, input_type_, data_, dense, count_);
    case Step::kScale:
      return routines_.scale(binary_, type_, constant_, data_, dense, count_);
    case Step::kJoin:
      return routines_.join(binary_, type_, data_, other_, dense, count_);
  }
}

void Stream::store(const Copy& scatter, std::byte* to, Lookahead ahead) {
  if (scatter.kind == Copy::Kind::kWhole) return write(to);
  routines_.copy(scatter, data(), to, ahead);
}

void Stream::hold(Step step, Type result) {
  data();
  step_ = step;
  input_type_ = type_;
  type_ = result;
}

Outlet::Outlet(std::span<const Axis> tile, Type type, Semiring semiring)
    : gather_(Copy::gather(tile, kD, type)),
      scatter_(Copy::scatter(tile, type)),
      count_(volume(tile)),
      type_(type),
      semiring_(semiring) {}

void Outlet::finish(Stream& sums, Stream& spare, std::complex<double> alpha,
                    std::complex<double> beta, const std::byte* c, std::byte* d) const {
  sums.scale(multiplication(semiring_), alpha);
  if (c) {
    spare.load(gather_, c, type_, count_);
    spare.convert(working_type(type_));
    spare.scale(multiplication(semiring_), beta);
    sums.join(addition(semiring_), spare);
  }
  sums.convert(type_);
  sums.store(scatter_, d);
}

}  // namespace qstride::kernels::tensor::cpu
