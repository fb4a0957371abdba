// Passes the arrays of channels to and from NumPy.
#pragma once

#include <pybind11/complex.h>
#include <pybind11/numpy.h>

#include <memory>
#include <type_traits>

#include "gates/errors.h"
#include "simulator/channel/array.h"

namespace pybind11::detail {

// Reads anything that NumPy makes an array of. The view lasts until the call returns.
template <class T>
struct type_caster<qstride::channel::ArrayView<T>> {
  PYBIND11_TYPE_CASTER(qstride::channel::ArrayView<T>, const_name("numpy.typing.ArrayLike"));

  bool load(handle source, bool /*convert*/) {
    array given(reinterpret_borrow<object>(source));
    const char kind = given.dtype().kind();
    if (std::string_view("biufc").find(kind) == std::string_view::npos) {
      throw type_error("expected an array of numbers, not " + std::string(repr(type::of(source))) +
                       " of " + std::string(str(given.dtype())));
    }
    if (std::is_floating_point_v<T> && kind == 'c') {  // As Qiskit keeps a transfer matrix.
      const object imaginary = given.attr("imag").attr("__abs__")().attr("max")(arg("initial") = 0);
      if (imaginary.cast<double>() > 1e-12) throw qstride::InputError("the numbers must be real");
      given = given.attr("real");
    }
    const array_t<T, array::c_style | array::forcecast> dense(given);
    value = {dense.data(), {dense.shape(), dense.shape() + dense.ndim()}};
    // NumPy's dense array has at least one axis.
    value.shape.resize(given.ndim());
    loader_life_support::add_patient(dense);
    return true;
  }
};

// An array without axes becomes a number. One that the caller keeps is copied.
template <class T>
struct type_caster<qstride::channel::Array<T>> {
  using Array = qstride::channel::Array<T>;
  static constexpr auto name = const_name("numpy.ndarray");

  static handle cast(Array from, return_value_policy /*policy*/, handle /*parent*/) {
    if (from.shape().empty()) return pybind11::cast(from[0]).release();
    auto kept = std::make_unique<Array>(std::move(from));
    const capsule owner(kept.get(), [](void* array) { delete static_cast<Array*>(array); });
    const Array& array = *kept.release();
    return array_t<T>(array.shape(), array.data(), owner).release();
  }
};

}  // namespace pybind11::detail
