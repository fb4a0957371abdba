# Each folder with C++ sources becomes one GoogleTest program, test_<folder>.

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(qstride_test_support STATIC ${support_sources})
qstride_unify(qstride_test_support)
# This file needs the simulator, which not every program links.
set_source_files_properties(support/thread_ranks.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(qstride_test_support PUBLIC qstride_circuits GTest::gmock)
target_compile_definitions(qstride_test_support PUBLIC QSTRIDE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

file(GLOB areas CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
list(TRANSFORM areas REPLACE "/.*" "")
list(REMOVE_DUPLICATES areas)
list(REMOVE_ITEM areas support package fuzz)

foreach(area IN LISTS areas)
  file(GLOB sources CONFIGURE_DEPENDS ${area}/*.cpp)
  if(NOT QSTRIDE_CUDA)  # These call CUDA themselves.
    list(FILTER sources EXCLUDE REGEX "_card_test\\.cpp$")
  endif()
  add_executable(test_${area} ${sources})
  qstride_unify(test_${area})
  target_link_libraries(test_${area} PRIVATE qstride_test_support GTest::gmock_main)
  if(area MATCHES "^(gates|circuits)$")
    target_link_libraries(test_${area} PRIVATE nlohmann_json::nlohmann_json)
  elseif(area STREQUAL "cpu")
    target_link_libraries(test_${area} PRIVATE qstride_kernels_cpu qstride_kernels)
  elseif(area STREQUAL "tensor_cpu")
    target_link_libraries(test_${area} PRIVATE qstride_tensor_cpu Eigen3::Eigen)
  elseif(area STREQUAL "tensor_gpu")
    target_link_libraries(test_${area} PRIVATE qstride_tensor_cuda)
  elseif(area STREQUAL "tensor")
    target_link_libraries(test_${area} PRIVATE qstride_tensor)
  else()
    target_link_libraries(test_${area} PRIVATE qstride::qstride)
  endif()
  add_test(NAME ${area} COMMAND test_${area})
endforeach()

# The same programs on real ranks, which shard every state that they can. Open MPI leaks memory.
if(QSTRIDE_MPI AND MPIEXEC_EXECUTABLE AND NOT sanitizers)
  foreach(area IN ITEMS conformance ranks)
    foreach(ranks IN ITEMS 2 4 8)
      set(name ${area}_on_${ranks}_ranks)
      add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} --allow-run-as-root
        --oversubscribe --bind-to none --mca mpi_yield_when_idle 1 -x QSTRIDE_RANKS=shard
        $<TARGET_FILE:test_${area}> --gtest_brief=1 --gtest_filter=-World.*:RankJobs.*)
      set_tests_properties(${name} PROPERTIES PROCESSORS ${ranks} TIMEOUT 900)
    endforeach()
  endforeach()
endif()

if(NOT sanitizers)  # These check the product as users build it.
  add_test(NAME package COMMAND ${CMAKE_COMMAND} -DBUILD_DIR=${PROJECT_BINARY_DIR}
    -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_CXX_COMPILER}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/package/run.cmake)

  # An empty file by the name of a library stops any program that looks for it there.
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/decoy/libstdc++.so.6 "")
  add_test(NAME no_library_from_the_working_folder COMMAND qstride_cli --version
    WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/decoy)
endif()
