file(GLOB sources CONFIGURE_DEPENDS *.cpp)
qstride_module(tensor_cpu SOURCES ${sources} LINKS qstride_kernels_cpu
  HEADER_ONLY_LINKS Eigen3::Eigen)

# Highway is set up as for the simulator's kernels. These files include themselves once for each
# instruction set.
set_source_files_properties(lu_targets.cpp routines.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(qstride_tensor_cpu SYSTEM PRIVATE
  $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(qstride_tensor_cpu PRIVATE
  $<TARGET_PROPERTY:qstride_kernels_cpu,COMPILE_DEFINITIONS>)

# These let the compiler vectorise roots and comparisons. They change no result.
set_source_files_properties(routines.cpp PROPERTIES
  COMPILE_OPTIONS "-fopenmp-simd;-fno-math-errno;-fno-trapping-math")
