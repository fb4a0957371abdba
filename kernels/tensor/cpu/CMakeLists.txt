file(GLOB sources CONFIGURE_DEPENDS *.cpp)
qstride_module(tensor_cpu SOURCES ${sources} LINKS qstride_kernels_cpu)
