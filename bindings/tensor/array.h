// The arrays of NumPy, PyTorch and CuPy, as the tensor engine reads and writes them in place.
#pragma once

#include <pybind11/pybind11.h>

#include <cstdint>
#include <span>
#include <string>

#include "simulator/tensor/view.h"

namespace qstride::python {

namespace py = pybind11;

enum class Library : std::uint8_t { kNone, kNumpy, kTorch, kCupy };

// Imports nothing: a library that the caller has not imported has made none of their arrays.
Library library_of(py::handle value);

struct Array {
  py::object object;
  py::object capsule;  // Owns the extents and strides of PyTorch and CuPy.
  Library library = Library::kNone;
  tensor::Type type = tensor::Type::kFloat64;
  int device = tensor::kHost;
  bool conjugated = false;  // Whether `data` holds the conjugates of the caller's numbers.
  void* data = nullptr;
  std::span<const std::int64_t> extents;
  const std::int64_t* strides = nullptr;  // Null means row-major and dense.
  int stride_shift = 0;                   // NumPy's and CuPy's strides count bytes.

  tensor::Layout layout() const;
  // On any device. False also if that is not quick to tell.
  bool has_layout(const tensor::Layout& other) const;
};

py::tuple shape_tuple(std::span<const std::int64_t> extents);

// How errors call an argument: "operand 2" or "out".
struct Role {
  const char* word = "";
  int number = -1;

  std::string name() const { return number < 0 ? word : word + (' ' + std::to_string(number)); }
};

// What the engine cannot read is converted first: numbers, lists and other libraries' arrays to
// where `like` is, if that is not null. A number takes the precision of `like`, or `least` if that
// is more.
Array read_array(py::handle value, Role role, const Array* like = nullptr,
                 tensor::Type least = tensor::Type::kFloat16, bool may_be_conjugated = false);

// The same for a caller that returns no array, and so also takes any library's on a GPU. The caller
// waits for the producer's streams.
Array read_foreign_array(py::handle value, Role role);

// Converts nothing.
Array writable_array(py::handle value, Role role);

// Uninitialised, and of the library and on the device of `like`. The layout is dense, and outlives
// the Array.
Array allocate_like(const Array& like, const tensor::Layout& layout);

// The caller's current stream in the array's library, or null on the CPU.
void* current_stream(const Array& array);

// Throws InputError if work on `array` is queued on another stream than `stream`, that of `lead`.
void check_same_stream(const Array& array, Role role, const Array& lead, void* stream);

// The output as the caller gets it: NumPy has scalars in place of new arrays without modes.
py::object hand_back(const Array& output, bool given);

}  // namespace qstride::python
