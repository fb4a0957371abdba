# The encoding of passes for the GPU is host code, and is built and tested with or without CUDA.
set(sources cuda/encode.cpp cuda/numbers.cpp cuda/patches.cpp cuda/survey.cpp cuda/threads.cpp
  cuda/probe_steps.cpp cuda/products.cpp
  cuda/binding.cpp rows/calculator.cpp)
if(QSTRIDE_CUDA)
  list(APPEND sources
    cuda/backend.cu cuda/card.cu cuda/direct_kernel.cu cuda/gather.cu cuda/marginal.cu
    cuda/calculator.cu cuda/pool.cu cuda/probe_sums.cu cuda/product_kernel.cu
    cuda/queue.cu cuda/correlate.cu cuda/sample.cu cuda/survey_kernel.cu cuda/tile_kernel.cu)
  list(APPEND sources cuda/dot.cu cuda/gram.cu cuda/spectrum.cu cuda/state_memory.cu
    cuda/transport.cu)
  # Only the header: the library is loaded when ranks first exchange amplitudes.
  find_path(QSTRIDE_NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  if(QSTRIDE_NCCL_INCLUDE_DIR)
    list(APPEND sources ranks/nccl.cu)
    set_source_files_properties(ranks/nccl.cu PROPERTIES
      INCLUDE_DIRECTORIES ${QSTRIDE_NCCL_INCLUDE_DIR})
  else()
    list(APPEND sources ranks/nccl_absent.cpp)
  endif()
  qstride_module(kernels SOURCES ${sources} LINKS qstride_kernels_cpu CUDA::cudart_static)
  target_compile_options(qstride_kernels PRIVATE
    $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
else()
  qstride_module(kernels SOURCES ${sources} cuda/absent.cpp ranks/nccl_absent.cpp
    LINKS qstride_kernels_ranks)
endif()
