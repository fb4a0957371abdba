# A user's project, built by the test "package" against an installed qstride.
cmake_minimum_required(VERSION 3.25)
project(bell LANGUAGES CXX)

find_package(qstride 0.1 REQUIRED)

add_executable(bell bell.cpp)
target_link_libraries(bell PRIVATE qstride::qstride)

file(READ ${CMAKE_CURRENT_SOURCE_DIR}/../../docs/tensor.md page)
string(REGEX MATCH "```cpp\n([^`]*)```" block "${page}")
file(WRITE ${PROJECT_BINARY_DIR}/tensors.cpp "${CMAKE_MATCH_1}")
add_executable(tensors ${PROJECT_BINARY_DIR}/tensors.cpp)
target_link_libraries(tensors PRIVATE qstride::qstride)
