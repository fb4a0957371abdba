// Writes out the coefficients of a sweep lane by lane.
#pragma once

#include "kernels/cpu/column_frame.h"
#include "kernels/cpu/compile.h"
#include "kernels/cpu/program.h"

namespace qstride::kernels::cpu {

// Whether a step is narrow and unguarded, and the numbers of its sets surely fit a cursor.
bool is_sweep(const Step& step);

// Fills in the form, matrix and tables of `sweep`, whose widths are set. Returns, for each bit of
// its cursors from kOffsetBits up, the mask of position bits whose parity that bit is.
template <class Real>
Vectors expand(const Source& source, const Step& step, const ColumnFrame& frame,
               Numbers<Real>& numbers, Sweep& sweep);

}  // namespace qstride::kernels::cpu
