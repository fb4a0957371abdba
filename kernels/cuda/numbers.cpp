#include "kernels/cuda/numbers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <complex>

#include "kernels/cuda/program.h"
#include "kernels/wide_vectors.h"

namespace qstride::kernels::cuda {
namespace {

using Form = NumberPlan::Form;
using PlaceTable = std::array<std::uint16_t, bit(kMaxStepWidth)>;

struct Half {
  std::uint32_t bits;
  float value;
};

// The nearest IEEE half to a float of magnitude below 2^15. Adding a number whose last place is the
// half's last place does the rounding, and leaves the half's digits at the end of the sum.
inline Half nearest_half(float x) {
  constexpr std::int32_t kSmallestExponent = (127 - 14) << 23;
  const auto raw = std::bit_cast<std::uint32_t>(x);
  const std::uint32_t sign = raw & 0x80000000;
  const auto exponent = static_cast<std::uint32_t>(
      std::max(static_cast<std::int32_t>(raw & 0x7f800000), kSmallestExponent));
  const auto shifter = std::bit_cast<float>(exponent + (13 << 23));
  const float sum = std::bit_cast<float>(raw ^ sign) + shifter;
  const std::uint32_t digits = std::bit_cast<std::uint32_t>(sum) & 0xfff;
  return {(((exponent - kSmallestExponent) >> 13) + digits) | sign >> 16,
          std::bit_cast<float>(std::bit_cast<std::uint32_t>(sum - shifter) | sign)};
}

// In both forms, lane 8 r + 4 p + c holds what a real (p = 0) or imaginary (p = 1) part in row
// (r, j) takes from the amplitude in column (c, i): (re, -im) or (im, re) of the entry.

// Words [half][j][lane][i].
QSTRIDE_WIDE_VECTORS void write_fragments(const Complex* matrix, const PlaceTable& place,
                                          std::complex<float>* out) {
  constexpr int kSize = 16;
  std::array<std::array<float, kSize * kSize>, 2> parts;  // Row (r, j) is the (j, r)-th.
  for (int row = 0; row < kSize; ++row) {
    const Complex* entries = matrix + std::ptrdiff_t{place[row % 4 * 4 + row / 4]} * kSize;
    for (int column = 0; column < kSize; ++column) {
      parts[0][row * kSize + column] = static_cast<float>(entries[place[column]].real());
      parts[1][row * kSize + column] = static_cast<float>(entries[place[column]].imag());
    }
  }
  auto* words = reinterpret_cast<std::uint32_t*>(out);
  for (int half = 0; half < 2; ++half) {
    for (int row = 0; row < kSize; ++row, words += std::ptrdiff_t{2} * kSize) {
      for (int column = 0; column < kSize; ++column) {
        float& real = parts[0][row * kSize + column];
        float& imaginary = parts[1][row * kSize + column];
        const Half re = nearest_half(real);
        const Half im = nearest_half(imaginary);
        real -= re.value;
        imaginary -= im.value;
        words[column] = re.bits | (im.bits ^ 0x8000) << 16;
        words[kSize + column] = im.bits | re.bits << 16;
      }
    }
  }
}

// Reorders those words to [half][i / 2][j][i % 2][lane]: eight lanes' rows of 16 bytes make one of
// the 8 x 8 core matrices of the PTX manual.
void to_core_matrices(std::uint32_t* words) {
  std::array<std::uint32_t, 1024> fragments;
  std::copy_n(words, fragments.size(), fragments.begin());
  for (std::size_t block = 0; block < 8; ++block) {
    std::uint32_t* out = words + block / 4 * 512 + block % 4 * 64;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      for (std::size_t i = 0; i < 4; ++i) {
        out[i / 2 * 256 + i % 2 * kLanes + lane] = fragments[(block * kLanes + lane) * 4 + i];
      }
    }
  }
}

// Pairs [j][i][lane].
void write_fragments(const Complex* matrix, const PlaceTable& place, Complex* out) {
  constexpr int kSize = 8;
  for (int j = 0; j < 2; ++j) {
    for (int i = 0; i < 2; ++i) {
      for (int lane = 0; lane < kLanes; ++lane) {
        const Complex entry = matrix[place[lane / 8 * 2 + j] * kSize + place[lane % 4 * 2 + i]];
        *out++ = (lane & 4) == 0 ? std::conj(entry) : Complex(entry.imag(), entry.real());
      }
    }
  }
}

// Of one array, in amplitudes.
std::size_t length(Form form, int width) {
  return bit(form == Form::kTable ? width : 2 * width + (form >= Form::kFragments ? 1 : 0));
}

template <class Real>
void write_item(const NumberPlan::Item& item, const Complex* from, std::byte* out) {
  using Number = std::complex<Real>;
  PlaceTable place;
  const std::size_t size = bit(item.places.size());
  for (std::size_t p = 0; p < size; ++p) place[p] = combine(item.places, p);
  auto* to = reinterpret_cast<Number*>(out);
  for (std::size_t array = 0; array < item.arrays; ++array) {
    if (item.form == Form::kTable) {
      for (std::size_t p = 0; p < size; ++p) to[p] = Number(from[place[p]]);
    } else if (item.form == Form::kRows) {
      std::copy_n(from, size * size, to);
    } else if (item.form == Form::kFragments) {
      write_fragments(from, place, to);
    } else if (item.form == Form::kCoreMatrices) {
      write_fragments(from, place, to);
      to_core_matrices(reinterpret_cast<std::uint32_t*>(to));
    } else {
      for (std::size_t r = 0; r < size; ++r) {
        for (std::size_t c = 0; c < size; ++c) {
          to[c * size + r] = Number(from[r * size + (c ^ c >> 1)]);
        }
      }
    }
    from += item.form == Form::kTable ? size : size * size;
    to += length(item.form, item.places.size());
  }
}

}  // namespace

std::uint32_t NumberPlan::add(const Choice& choice, Form form, std::span<const Index> places) {
  constexpr std::size_t kAlignment = 128;  // A cache line, so that a warp's load touches few.
  Item& item = items_.emplace_back(
      Item{form, choice.offset, row_bytes_, 0, bit(choice.selectors.size()), {}});
  item.places.append(places);
  const std::size_t bytes =
      item.arrays * length(form, item.places.size()) * amplitude_bytes(precision_);
  item.bytes = (bytes + kAlignment - 1) / kAlignment * kAlignment;
  row_bytes_ += item.bytes;
  return item.to;
}

const NumberPlan::Item& NumberPlan::item_at(std::size_t offset) const {
  return *std::ranges::find(items_, offset, &Item::from);
}

void NumberPlan::write(const Item& item, const Complex* from, std::byte* out) const {
  (precision_ == Precision::kSingle ? write_item<float> : write_item<double>)(item, from, out);
}

void NumberPlan::write(const Complex* row, std::byte* out) const {
  for (const Item& item : items_) write(item, row + item.from, out + item.to);
}

}  // namespace qstride::kernels::cuda
