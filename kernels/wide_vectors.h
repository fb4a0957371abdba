// Marks a hot host function to be compiled for AVX2 as well, with all that it calls. Without FMA,
// both versions give the same bits.
#pragma once

#if defined(__x86_64__) && !defined(__clang__)
#define QSTRIDE_WIDE_VECTORS __attribute__((target_clones("avx2", "default"), flatten))
#else
#define QSTRIDE_WIDE_VECTORS
#endif
