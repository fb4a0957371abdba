# Channels do not link the simulator, so that the simulator can use their superoperators.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
qstride_module(channel SOURCES ${sources}
  LINKS qstride_circuits qstride_tensor qstride_kernels_cpu
  HEADER_ONLY_LINKS Eigen3::Eigen)

# Eigen's solver takes as long to compile as all the rest.
set_source_files_properties(positivity.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
