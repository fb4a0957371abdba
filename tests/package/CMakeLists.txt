# A user's project, built by the test "package" against an installed qstride.
cmake_minimum_required(VERSION 3.25)
project(bell LANGUAGES CXX)

find_package(qstride 0.1 REQUIRED)

add_executable(bell bell.cpp)
target_link_libraries(bell PRIVATE qstride::qstride)
