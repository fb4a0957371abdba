// States as the arrays of other libraries, both ways.
#pragma once

#include <pybind11/pybind11.h>

#include <memory>

#include "simulator/state.h"
#include "simulator/state/initial_state.h"

namespace qstride::python {

// From None, which gives null, a State, a path, or whatever qstride.tensor reads.
std::shared_ptr<const InitialState> initial_state_of(pybind11::handle given, int threads);

// __dlpack__ and __dlpack_device__, as the array API standard has them.
pybind11::capsule to_dlpack(State& state, pybind11::handle stream, pybind11::handle max_version,
                            pybind11::handle dl_device, pybind11::handle copy);
pybind11::tuple dlpack_device(State& state);

}  // namespace qstride::python
