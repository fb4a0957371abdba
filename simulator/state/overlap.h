// The inner product of two state vectors, whatever their maps, wires, devices and precisions.
#pragma once

#include <complex>

#include "simulator/options.h"
#include "simulator/statevector.h"
#include "simulator/wires.h"

namespace qstride {

// <bra|ket>, summed in double. It reads only the amplitudes that are live in both.
std::complex<double> inner_product(const Statevector& bra, const Wires& bra_wires,
                                   const Statevector& ket, const Wires& ket_wires,
                                   const Progress& progress);

}  // namespace qstride
