# A project of its own, since it needs Clang and instruments every file. See docs/openqasm.md.
cmake_minimum_required(VERSION 3.25)
project(qstride_fuzz LANGUAGES CXX)

set(QSTRIDE_CUDA OFF CACHE BOOL "")
set(QSTRIDE_SANITIZE ON CACHE BOOL "")
add_compile_options(-O1 -g1 -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer-no-link)
add_subdirectory(../.. qstride EXCLUDE_FROM_ALL)

add_executable(fuzz_readers readers.cpp)
target_link_libraries(fuzz_readers PRIVATE qstride_circuits)
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer,address,undefined)
