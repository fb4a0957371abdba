#include "bindings/gil.h"

#include <chrono>

namespace qstride::python {
namespace {

namespace py = pybind11;
using Clock = std::chrono::steady_clock;

// Taking the GIL from a busy thread costs 5 ms, in which nothing is simulated.
constexpr std::chrono::milliseconds kInterval(100);

bool on_main_thread() {
  const py::object main = py::module_::import("threading").attr("main_thread")();
  return main.attr("ident").cast<unsigned long>() == PyThread_get_thread_ident();
}

}  // namespace

Progress check_signals() {
  return [due = Clock::now() + kInterval](double /*share*/) mutable {
    if (Clock::now() < due) return;
    const py::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    // No other thread gets signals, and one that asks for the GIL while Python exits is killed.
    due = on_main_thread() ? Clock::now() + kInterval : Clock::time_point::max();
  };
}

}  // namespace qstride::python
