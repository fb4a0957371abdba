// Makes NumPy arrays. pybind11's constructor first builds vectors of the extents and the strides,
// which shows in a call on a small state.
#pragma once

#include <pybind11/numpy.h>

#include <cstdint>
#include <span>

namespace qstride::python {

// Row-major and uninitialised.
inline pybind11::array numpy_array(pybind11::dtype type, std::span<const std::int64_t> extents) {
  const auto& api = pybind11::detail::npy_api::get();
  PyObject* const made = api.PyArray_NewFromDescr_(api.PyArray_Type_, type.release().ptr(),
                                                   static_cast<int>(extents.size()), extents.data(),
                                                   nullptr, nullptr, 0, nullptr);
  if (made == nullptr) throw pybind11::error_already_set();
  return pybind11::reinterpret_steal<pybind11::array>(made);
}

}  // namespace qstride::python
