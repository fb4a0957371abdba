# The tensor API does not link the simulator, so that the simulator can use it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
qstride_module(tensor SOURCES ${sources} LINKS qstride_tensor_cpu qstride_tensor_cuda)
