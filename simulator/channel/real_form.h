// A Hermitian matrix X is the real matrix Re X + Im X, with the same inner products. So a map that
// keeps matrices Hermitian is a real matrix, similar to its superoperator: half the memory, and a
// quarter of the arithmetic in products and determinants.
#pragma once

#include <cstdint>

#include "gates/action.h"
#include "simulator/channel/array.h"

namespace qstride::channel {

// Both take `count` matrices of 4^k by 4^k numbers, and use the calling thread alone.
void to_real_form(const Complex* superoperators, int qubits, std::int64_t count, double* out);

enum class ComplexForm { kSuperoperator, kChoi };
void from_real_form(const double* matrices, int qubits, std::int64_t count, ComplexForm form,
                    Complex* out);

// The same for whole arrays, on all threads.
Array<double> to_real_form(const ArrayView<Complex>& superoperators, int qubits);
Array<Complex> from_real_form(const ArrayView<double>& matrices, int qubits, ComplexForm form);

// The most by which the trace of an output differs from that of its input, over a basis.
double trace_error(const double* matrix, int qubits);

}  // namespace qstride::channel
