#include "bindings/tensor/array.h"

#include <dlpack/dlpack.h>
#include <pybind11/numpy.h>

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <optional>
#include <string_view>

#include "bindings/numpy_array.h"
#include "gates/errors.h"
#include "simulator/tensor/layout.h"

namespace qstride::python {
namespace {

using namespace py::literals;
using tensor::Type;

// NumPy's number for each Type. It has no complex32.
constexpr std::array kNumpyTypes{23, 11, 12, -1, 14, 15};

// A library that has been imported. Its objects are never released.
struct Imported {
  py::handle module;
  py::handle array_class;
};

const Imported& imported(Library library) {
  static std::array<Imported, 2> libraries;
  const bool torch = library == Library::kTorch;
  Imported& found = libraries[torch ? 0 : 1];
  if (found.module) return found;
  const py::handle module =
      PyDict_GetItemString(PyImport_GetModuleDict(), torch ? "torch" : "cupy");
  if (const char* name = torch ? "Tensor" : "ndarray"; module && py::hasattr(module, name)) {
    found = {module.inc_ref(), py::getattr(module, name).release()};
  }
  return found;
}

bool is_true(const py::object& flag) { return flag.ptr() == Py_True; }

// Python finds an attribute several times as fast by an interned name. It is never released.
py::handle interned(const char* name) { return PyUnicode_InternFromString(name); }

py::object torch_capsule(py::handle value) {
  static const py::handle kExport = interned("to_dlpack");
  return imported(Library::kTorch).module.attr(kExport)(value);
}

// Only a subclass is asked, since a missing attribute is slow to find.
bool is_masked(py::handle value) {
  return std::string_view(Py_TYPE(value.ptr())->tp_name) != "numpy.ndarray" &&
         py::hasattr(value, "mask");
}

std::optional<Type> type_of(const py::dtype& dtype) {
  const auto* const type = std::ranges::find(kNumpyTypes, dtype.num());
  const char foreign_order = std::endian::native == std::endian::little ? '>' : '<';
  if (type == kNumpyTypes.end() || dtype.byteorder() == foreign_order) return std::nullopt;
  return static_cast<Type>(type - kNumpyTypes.begin());
}

std::optional<Array> view_numpy(py::handle value, Role role) {
  if (is_masked(value)) {
    throw InputError(role.name() + " is a masked array, but the engine knows no masks; pass its " +
                     "filled() or its data");
  }
  const auto source = py::reinterpret_borrow<py::array>(value);
  const std::optional<Type> type = type_of(source.dtype());
  if (!type) return std::nullopt;
  Array array;
  array.type = *type;
  array.data = const_cast<void*>(source.data());
  array.extents = {source.shape(), static_cast<std::size_t>(source.ndim())};
  array.strides = source.strides();
  array.stride_shift = std::countr_zero(element_bytes(array.type));
  return array;
}

std::optional<Array> view_capsule(py::object capsule, Role role) {
  const auto* const managed =
      static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor"));
  if (managed == nullptr) throw py::error_already_set();
  const DLTensor& source = managed->dl_tensor;
  const bool complex = source.dtype.code == kDLComplex;
  const int real_bits = source.dtype.bits / (complex ? 2 : 1);
  if ((!complex && source.dtype.code != kDLFloat) || source.dtype.lanes != 1 ||
      (real_bits != 16 && real_bits != 32 && real_bits != 64)) {
    return std::nullopt;
  }
  Array array;
  const auto real = static_cast<Type>(real_bits / 32);
  array.type = complex ? complex_type(real) : real;
  const auto place = source.device.device_type;
  if (place == kDLCUDA || place == kDLCUDAManaged) {
    array.device = source.device.device_id;
  } else if (place != kDLCPU && place != kDLCUDAHost) {
    throw InputError(role.name() + " is neither on the CPU nor on a CUDA device");
  }
  array.data = static_cast<char*>(source.data) + source.byte_offset;
  array.extents = {source.shape, static_cast<std::size_t>(source.ndim)};
  array.strides = source.strides;
  array.capsule = std::move(capsule);
  return array;
}

// DLPack carries neither gradients nor PyTorch's pending conjugation and negation.
std::optional<Array> view_torch(py::handle value, Role role, bool may_be_conjugated) {
  static const py::handle kRequiresGrad = interned("requires_grad");
  static const py::handle kIsConj = interned("is_conj");
  static const py::handle kIsNeg = interned("is_neg");
  if (is_true(value.attr(kRequiresGrad)) &&
      is_true(imported(Library::kTorch).module.attr("is_grad_enabled")())) {
    throw InputError(role.name() +
                     " requires a gradient, which this call does not record; detach() it, or "
                     "call under torch.no_grad()");
  }
  const bool conjugated = is_true(value.attr(kIsConj)());
  if ((conjugated && !may_be_conjugated) || is_true(value.attr(kIsNeg)())) return std::nullopt;
  const py::object stored =
      conjugated ? value.attr("conj")() : py::reinterpret_borrow<py::object>(value);
  auto array = view_capsule(torch_capsule(stored), role);
  if (array) array->conjugated = conjugated;
  return array;
}

// Where its first element lies.
void locate_cupy(py::handle value, Array& array) {
  static const py::handle kData = interned("data");
  static const py::handle kPtr = interned("ptr");
  static const py::handle kDeviceId = interned("device_id");
  const py::object pointer = value.attr(kData);
  array.data = PyLong_AsVoidPtr(py::object(pointer.attr(kPtr)).ptr());
  array.device = pointer.attr(kDeviceId).cast<int>();
}

// CuPy's export to DLPack takes several times as long as its attributes, and garbles strides that
// are negative or no multiple of the element's size.
std::optional<Array> view_cupy(py::handle value) {
  static const py::handle kDtype = interned("dtype");
  static const py::handle kShape = interned("shape");
  static const py::handle kStrides = interned("strides");
  const std::optional<Type> type = type_of(value.attr(kDtype));
  if (!type) return std::nullopt;
  const py::tuple shape = value.attr(kShape);
  const py::tuple strides = value.attr(kStrides);
  const std::size_t modes = shape.size();
  Array array;
  array.type = *type;
  array.capsule = py::bytes(nullptr, 2 * modes * sizeof(std::int64_t));
  auto* const numbers = reinterpret_cast<std::int64_t*>(PyBytes_AS_STRING(array.capsule.ptr()));
  for (std::size_t axis = 0; axis < modes; ++axis) {
    numbers[axis] = shape[axis].cast<std::int64_t>();
    numbers[modes + axis] = strides[axis].cast<std::int64_t>();
  }
  array.extents = {numbers, modes};
  array.strides = numbers + modes;
  array.stride_shift = std::countr_zero(element_bytes(array.type));
  locate_cupy(value, array);
  return array;
}

bool is_aligned(const Array& array) {
  const std::int64_t mask = (1 << array.stride_shift) - 1;
  for (std::size_t axis = 0; mask != 0 && axis < array.extents.size(); ++axis) {
    if (array.extents[axis] > 1 && (array.strides[axis] & mask) != 0) return false;
  }
  return (reinterpret_cast<std::uintptr_t>(array.data) & (element_bytes(array.type) - 1)) == 0;
}

std::optional<Array> view_in_place(py::handle value, Role role, bool may_be_conjugated) {
  const Library library = library_of(value);
  std::optional<Array> array;
  if (library == Library::kNumpy) array = view_numpy(value, role);
  if (library == Library::kTorch) array = view_torch(value, role, may_be_conjugated);
  if (library == Library::kCupy) array = view_cupy(value);
  if (!array || !is_aligned(*array)) return std::nullopt;
  array->library = library;
  array->object = py::reinterpret_borrow<py::object>(value);
  return array;
}

std::string type_refusal(py::handle value, Role role) {
  return role.name() + " has the type " + std::string(py::str(value.attr("dtype"))) +
         ", but the engine takes float16, float32, float64, complex32, complex64 and complex128";
}

// In units of so many bytes, or none if the dense layout is row-major.
tensor::Extents unusual_strides(const tensor::Layout& layout, std::size_t unit) {
  if (std::ranges::is_sorted(layout.strides, std::greater())) return {};
  tensor::Extents strides = layout.strides;
  for (std::int64_t& stride : strides) stride *= static_cast<std::int64_t>(unit);
  return strides;
}

// To parse a shape of many modes takes PyTorch as long as to allocate.
py::object torch_empty(const Array& like, const tensor::Layout& layout) {
  static const py::handle kEmptyLike = interned("empty_like");
  static const py::handle kNewEmpty = interned("new_empty");
  const py::handle torch = imported(Library::kTorch).module;
  if (like.has_layout(layout)) return torch.attr(kEmptyLike)(like.object);
  const py::tuple shape = shape_tuple(layout.extents);
  const tensor::Extents strides = unusual_strides(layout, 1);
  if (strides.empty() && layout.type == like.type) return like.object.attr(kNewEmpty)(shape);
  const py::object dtype = torch.attr(tensor::to_string(layout.type).c_str());
  if (strides.empty()) return like.object.attr(kNewEmpty)(shape, "dtype"_a = dtype);
  return like.object.attr("new_empty_strided")(shape, shape_tuple(strides), "dtype"_a = dtype);
}

}  // namespace

Library library_of(py::handle value) {
  if (py::isinstance<py::array>(value)) return Library::kNumpy;
  for (const Library library : {Library::kTorch, Library::kCupy}) {
    auto* const type = reinterpret_cast<PyTypeObject*>(imported(library).array_class.ptr());
    if (type != nullptr && PyObject_TypeCheck(value.ptr(), type)) return library;
  }
  return Library::kNone;
}

tensor::Layout Array::layout() const {
  tensor::Layout result{type, {extents.begin(), extents.end()}, {}, device};
  if (strides != nullptr) result.strides.assign(strides, strides + extents.size());
  for (std::int64_t& stride : result.strides) stride >>= stride_shift;
  return result;
}

bool Array::has_layout(const tensor::Layout& other) const {
  return type == other.type && strides != nullptr && stride_shift == 0 &&
         std::ranges::equal(extents, other.extents) &&
         std::ranges::equal(std::span(strides, extents.size()), other.strides);
}

py::tuple shape_tuple(std::span<const std::int64_t> extents) {
  py::tuple shape(extents.size());
  for (std::size_t axis = 0; axis < extents.size(); ++axis) shape[axis] = extents[axis];
  return shape;
}

Array read_array(py::handle value, Role role, const Array* like, Type least,
                 bool may_be_conjugated) {
  // Another library's integers take two conversions.
  constexpr int kMostConversions = 2;
  auto object = py::reinterpret_borrow<py::object>(value);
  for (int conversions = 0;; ++conversions) {
    if (auto array = view_in_place(object, role, may_be_conjugated)) return std::move(*array);
    if (conversions == kMostConversions) throw InputError(type_refusal(object, role));
    const py::object readable = py::module_::import("qstride._arrays").attr("readable");
    const Type precision = real_type(like != nullptr ? promote(like->type, least) : Type::kFloat64);
    object = readable(object, role.name(), like != nullptr ? like->object : py::none(),
                      tensor::to_string(precision));
  }
}

Array read_foreign_array(py::handle value, Role role) {
  if (library_of(value) != Library::kNone || !py::hasattr(value, "__dlpack_device__") ||
      py::int_(py::tuple(value.attr("__dlpack_device__")())[0]).equal(py::int_(+kDLCPU))) {
    return read_array(value, role);
  }
  std::optional<Array> array = view_capsule(value.attr("__dlpack__")(), role);
  if (!array || !is_aligned(*array)) {
    throw InputError(role.name() + " must hold real or complex floats, aligned to their size");
  }
  return std::move(*array);
}

Array writable_array(py::handle value, Role role) {
  const Library library = library_of(value);
  if (library == Library::kNone) {
    throw py::type_error(role.name() + " must be an array of NumPy, PyTorch or CuPy, not " +
                         Py_TYPE(value.ptr())->tp_name);
  }
  if (library == Library::kNumpy && !py::reinterpret_borrow<py::array>(value).writeable()) {
    throw InputError(role.name() + " is read-only");
  }
  if (auto array = view_in_place(value, role, false)) return std::move(*array);
  throw InputError(type_refusal(value, role) +
                   ", aligned to their size, in native byte order, and with no pending "
                   "conjugation or negation");
}

Array allocate_like(const Array& like, const tensor::Layout& layout) {
  if (layout.type == Type::kComplex32 && like.library != Library::kTorch) {
    throw InputError("the result would be complex32, which only PyTorch has; ask for complex64");
  }
  Array array{.object = {},
              .capsule = {},
              .library = like.library,
              .type = layout.type,
              .device = like.device,
              .extents = layout.extents,
              .strides = layout.strides.empty() ? nullptr : layout.strides.data()};
  if (like.library == Library::kTorch) {
    static const py::handle kDataPtr = interned("data_ptr");
    array.object = torch_empty(like, layout);
    array.data = PyLong_AsVoidPtr(array.object.attr(kDataPtr)().ptr());
    return array;
  }
  const py::dtype dtype(kNumpyTypes[static_cast<int>(layout.type)]);
  const tensor::Extents strides = unusual_strides(layout, element_bytes(layout.type));
  if (like.library == Library::kNumpy) {
    py::array made = strides.empty() ? numpy_array(dtype, layout.extents)
                                     : py::array(dtype, layout.extents, strides);
    array.data = made.mutable_data();
    array.object = std::move(made);
    return array;
  }
  static py::handle empty;  // No initialiser: an import may let another thread take the GIL.
  if (!empty) empty = py::getattr(py::module_::import("qstride._arrays"), "cupy_empty").release();
  array.object = empty(like.device, shape_tuple(layout.extents), dtype, shape_tuple(strides));
  locate_cupy(array.object, array);
  return array;
}

void* current_stream(const Array& array) {
  if (array.device == tensor::kHost) return nullptr;
  const py::handle module = imported(array.library).module;
  // What torch.compile's own code calls. torch.cuda.current_stream() takes 2 microseconds more.
  static const py::handle kCore = interned("_C");
  static const py::handle kRawStream = interned("_cuda_getCurrentRawStream");
  static const py::handle kCuda = interned("cuda");
  static const py::handle kStream = interned("get_current_stream");
  static const py::handle kPtr = interned("ptr");
  const py::object handle = array.library == Library::kTorch
                                ? module.attr(kCore).attr(kRawStream)(array.device)
                                : py::getattr(module.attr(kCuda).attr(kStream)(array.device), kPtr);
  return PyLong_AsVoidPtr(handle.ptr());
}

void check_same_stream(const Array& array, Role role, const Array& lead, void* stream) {
  if (array.library == lead.library || current_stream(array) == stream) return;
  throw InputError("the call mixes PyTorch and CuPy, and the current stream of " + role.name() +
                   " is not the output's; make one stream current in both");
}

py::object hand_back(const Array& output, bool given) {
  if (given && output.library == Library::kTorch) {
    // So that autograd notices if it had saved the old values.
    const py::object graph = imported(Library::kTorch).module.attr("autograd").attr("graph");
    graph.attr("increment_version")(output.object);
  }
  if (given || output.library != Library::kNumpy || !output.extents.empty()) return output.object;
  return output.object[py::tuple()];
}

}  // namespace qstride::python
