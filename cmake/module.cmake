# Under CMAKE_UNITY_BUILD, compiles a target's C++ sources a folder at a time. Most of a small file's
# time goes on headers, so this is several times as fast, for clang-tidy too. The files of a folder
# must then not share a local name.
function(qstride_unify target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# qstride_module(NAME [SOURCES file...] [LINKS target...] [HEADER_ONLY_LINKS target...])
#
# Makes the static library qstride_NAME, whose includes start at the repository's root.
# HEADER_ONLY_LINKS are needed to compile its sources, but not by those who use it.
function(qstride_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS;HEADER_ONLY_LINKS")
  string(REGEX REPLACE "^(qstride_)?(.+)$" "qstride_\\2" target ${name})
  if(arg_SOURCES)
    add_library(${target} STATIC ${arg_SOURCES})
    qstride_unify(${target})
    set(scope PUBLIC)
  else()
    add_library(${target} INTERFACE)
    set(scope INTERFACE)
  endif()
  target_compile_features(${target} ${scope} cxx_std_20)
  target_include_directories(${target} ${scope} $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(${target} ${scope} ${arg_LINKS})
  foreach(link IN LISTS arg_HEADER_ONLY_LINKS)
    target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:${link}>)
  endforeach()
  set_property(GLOBAL APPEND PROPERTY QSTRIDE_MODULES ${target})
endfunction()
