// Running the library while other Python threads go on.
#pragma once

#include <pybind11/pybind11.h>

#include "simulator/options.h"

namespace qstride::python {

// Every call on a State goes through this: a thread that waited for the State with the GIL in hand
// would deadlock with the one that has the State and wants the GIL to check for signals.
template <class Work>
auto without_gil(const Work& work) {
  const pybind11::gil_scoped_release release;
  return work();
}

// Runs Python's signal handlers ten times a second, and throws what they raise.
Progress check_signals();

}  // namespace qstride::python
