# The layout of a job's tiles is host code (.cpp), and is built and tested with or without CUDA.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(QSTRIDE_CUDA)
  list(FILTER sources EXCLUDE REGEX "/absent\\.cpp$")
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *.cu)
  qstride_module(tensor_cuda SOURCES ${sources} ${kernels} LINKS qstride_kernels ${CMAKE_DL_LIBS})
  target_compile_options(qstride_tensor_cuda PRIVATE
    $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
else()
  qstride_module(tensor_cuda SOURCES ${sources})
endif()
