qstride_module(kernels_cpu
  SOURCES
    buffer.cpp compile.cpp cpu.cpp expand.cpp gather.cpp host.cpp instruction_set.cpp marginal.cpp
    direct.cpp gram.cpp pages.cpp pair_sums.cpp thin_gram.cpp run_pairs.cpp wide_tile.cpp
    correlate.cpp cumulative.cpp dot.cpp pass_runner.cpp probe_sweep.cpp
    sample.cpp team.cpp tridiagonal.cpp
  LINKS qstride_kernels_ranks Threads::Threads)

# It includes itself once for each instruction set.
set_source_files_properties(instruction_set.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Highway's headers suffice (see instruction_set.cpp), as long as they assert nothing. The kernels
# keep vectors in arrays, which rules out the targets whose vectors have no fixed size.
target_include_directories(qstride_kernels_cpu SYSTEM PRIVATE
  $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(qstride_kernels_cpu PRIVATE
  HWY_IS_DEBUG_BUILD=0 HWY_DISABLE_PCLMUL_AES HWY_DISABLE_F16C
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
