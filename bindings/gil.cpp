#include "bindings/gil.h"

#include <chrono>
#include <ctime>
#include <string>
#include <utility>

#include "bindings/bindings.h"
#include "simulator/display/progress_bar.h"

namespace qstride::python {
namespace {

// It moves every few milliseconds. Reading the exact one shows in a call on a small state.
std::chrono::nanoseconds coarse_time() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

// Taking the GIL from a busy thread costs 5 ms, in which nothing is simulated.
constexpr std::chrono::milliseconds kInterval(100);

bool on_main_thread() {
  const py::object main = py::module_::import("threading").attr("main_thread")();
  return main.attr("ident").cast<unsigned long>() == PyThread_get_thread_ident();
}

thread_local bool bar_is_drawn = false;

// None, True, False or a function. It is never freed, since that would come after Python's end.
py::object& progress_choice() {
  static auto* choice = new py::object(py::none());
  return *choice;
}

// A stream that is missing, closed or full is no reason to lose a run.
void write_to_stderr(const std::string& text) {
  try {
    const py::object stream = py::module_::import("sys").attr("stderr");
    const bool in_notebook =
        py::str(py::type::of(stream).attr("__module__")).equal(py::str("ipykernel.iostream"));
    if (progress_choice().is_none() && !in_notebook && !py::bool_(stream.attr("isatty")())) return;
    stream.attr("write")(text);
    bar_is_drawn = true;
    stream.attr("flush")();
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_Exception)) throw;
  }
}

// Work that cannot tell its share stays at 0, and shows no bar.
void report_progress(display::ProgressBar& bar, double share) {
  const py::object choice = progress_choice();
  if (PyCallable_Check(choice.ptr()) != 0) {
    choice(share);
  } else if (!choice.is(py::bool_(false)) && share > 0) {
    if (const std::string text = bar.update(share); !text.empty()) write_to_stderr(text);
  }
}

py::object show_progress(const py::object& how) {
  if (!how.is_none() && !py::isinstance<py::bool_>(how) && PyCallable_Check(how.ptr()) == 0) {
    throw py::type_error("show_progress takes None, True, False or a function, not " +
                         std::string(py::repr(how)));
  }
  return std::exchange(progress_choice(), how);
}

}  // namespace

BarEraser::~BarEraser() {
  if (!bar_is_drawn) return;
  try {
    write_to_stderr(display::ProgressBar::erasure());
  } catch (...) {
    PyErr_SetInterrupt();  // Ctrl-C came during the write, and is raised again after the call.
  }
  bar_is_drawn = false;
}

Progress check_signals() {
  return [due = coarse_time() + kInterval, bar = display::ProgressBar()](double share) mutable {
    if (coarse_time() < due) return;
    const py::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    // No other thread gets signals, and one that asks for the GIL while Python exits is killed.
    due = std::chrono::nanoseconds::max();
    if (!on_main_thread()) return;
    report_progress(bar, share);
    due = coarse_time() + kInterval;
  };
}

void bind_progress(py::module_& module) {
  module.def("show_progress", &show_progress, py::arg("how"),
             "Chooses how long calls show progress, and returns the choice before. None draws a "
             "bar in a terminal or a notebook, True anywhere and False nowhere. A function is "
             "called with the share that is done.");
}

}  // namespace qstride::python
