// qstride.Result
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <cstdint>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "bindings/bindings.h"
#include "bindings/gil.h"
#include "simulator/tally.h"

namespace qstride::python {
namespace {

// The two views of the shots are made on first use. An unpickled result has only those.
class LazyResult {
 public:
  LazyResult(Result result, int threads) : result_(std::move(result)), threads_(threads) {}

  explicit LazyResult(const py::tuple& pickled) : counts_(pickled[0]), samples_(pickled[1]) {
    result_.num_qubits = pickled[2].cast<int>();
    result_.device = parse_device(pickled[3].cast<std::string>());
    result_.precision = parse_precision(pickled[4].cast<std::string>());
    result_.seed = pickled[5].cast<std::uint64_t>();
    result_.passes = pickled[6].cast<std::size_t>();
    result_.timing_ms = {pickled[7].cast<double>(), pickled[8].cast<double>(),
                         pickled[9].cast<double>()};
    for (const auto& [name, first, width] : pickled[10].cast<std::vector<NamedBits>>()) {
      result_.registers.push_back({name, first, width});
    }
    if (pickled.size() == 11) return;  // From before there was a choice of method.
    result_.method = parse_method(pickled[11].cast<std::string>());
    result_.expectations = pickled[12].cast<std::vector<double>>();
    result_.standard_errors = pickled[13].cast<std::vector<double>>();
  }

  py::tuple pickle() {
    const Timing& timing = result_.timing_ms;
    std::vector<NamedBits> registers;
    for (const auto& [name, first, width] : result_.registers) {
      registers.emplace_back(name, first, width);
    }
    return py::make_tuple(counts(), samples(), result_.num_qubits, to_string(result_.device),
                          to_string(result_.precision), result_.seed, result_.passes,
                          timing.allocate, timing.simulate, timing.readout, registers,
                          to_string(result_.method), result_.expectations, result_.standard_errors);
  }

  const Result* operator->() const { return &result_; }

  std::size_t shots() const { return samples_ ? py::len(samples_) : result_.samples.shots(); }

  py::object counts() {
    if (!counts_) {
      const py::dict counts;
      const Tally tally = without_gil([&] { return Tally(result_.samples); });
      tally.for_each([&](std::string_view bits, auto count) { counts[py::str(bits)] = count; });
      counts_ = counts;
    }
    return counts_;
  }

  py::object samples() {
    if (!samples_) {
      py::array_t<std::uint8_t> bits({result_.samples.shots(), result_.samples.width()});
      const std::span out(bits.mutable_data(), static_cast<std::size_t>(bits.size()));
      without_gil([&] { result_.samples.unpack(out, threads_); });
      samples_ = std::move(bits);
    }
    return samples_;
  }

  py::dict records() {
    const py::object bits = samples();
    py::dict records;
    for (const auto& [name, first, width] : result_.registers) {
      records[py::str(name)] =
          bits[py::make_tuple(py::ellipsis(), py::slice(first, first + width, 1))];
    }
    if (records.empty()) records["c"] = bits;
    return records;
  }

 private:
  using NamedBits = std::tuple<std::string, int, int>;

  Result result_;
  int threads_ = 1;
  py::object counts_;
  py::object samples_;
};

}  // namespace

py::dict to_python(const Timing& timing) {
  return py::dict(py::arg("allocate") = timing.allocate, py::arg("simulate") = timing.simulate,
                  py::arg("readout") = timing.readout);
}

py::object to_python(Result result, int threads) {
  return py::cast(LazyResult(std::move(result), threads));
}

void bind_result(py::module_& module) {
  using Self = const LazyResult&;
  py::class_<LazyResult>(module, "Result", "The shots of a run, and how it ran.")
      .def_property_readonly("counts", &LazyResult::counts,
                             "How often each bit string occurred; bit 0 is on the right.")
      .def_property_readonly("samples", &LazyResult::samples,
                             "An array of bits, shots by classical bits; column 0 is bit 0.")
      .def_property_readonly("records", &LazyResult::records,
                             "By register name, a view of that register's columns of `samples`.")
      .def_property_readonly("shots", &LazyResult::shots)
      .def_property_readonly("num_qubits", [](Self self) { return self->num_qubits; })
      .def_property_readonly("device", [](Self self) { return to_string(self->device); })
      .def_property_readonly("precision", [](Self self) { return to_string(self->precision); })
      .def_property_readonly("method", [](Self self) { return to_string(self->method); })
      .def_property_readonly("expectations", [](Self self) { return self->expectations; })
      .def_property_readonly("standard_errors", [](Self self) { return self->standard_errors; })
      .def_property_readonly("seed", [](Self self) { return self->seed; })
      .def_property_readonly(
          "shards", [](Self self) { return self->shards; },
          "Into how many parts MPI ranks cut the state.")
      .def_property_readonly("passes", [](Self self) { return self->passes; })
      .def_property_readonly("timing_ms", [](Self self) { return to_python(self->timing_ms); })
      .def("__repr__",
           [](Self self) {
             return py::str("<Result: {} shots of {} qubits on the {}, seed {}>")
                 .format(self.shots(), self->num_qubits, to_string(self->device), self->seed);
           })
      .def(py::pickle([](LazyResult& self) { return self.pickle(); },
                      [](const py::tuple& pickled) { return LazyResult(pickled); }));
}

}  // namespace qstride::python
