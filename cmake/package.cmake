# The target qstride::qstride, and the rules that install it for find_package(qstride).

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

get_property(modules GLOBAL PROPERTY QSTRIDE_MODULES)
configure_file(cmake/qstride.h include/qstride/qstride.h COPYONLY)

add_library(qstride_api INTERFACE)
add_library(qstride::qstride ALIAS qstride_api)
set_target_properties(qstride_api PROPERTIES EXPORT_NAME qstride)
target_link_libraries(qstride_api INTERFACE ${modules})
target_include_directories(qstride_api INTERFACE
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/qstride)
configure_package_config_file(cmake/qstrideConfig.cmake.in qstrideConfig.cmake
  INSTALL_DESTINATION ${config_dir})
write_basic_package_version_file(qstrideConfigVersion.cmake COMPATIBILITY SameMinorVersion)
configure_file(cmake/install_headers.cmake.in install_headers.cmake @ONLY)

install(TARGETS qstride_api ${modules} EXPORT qstrideTargets)
install(EXPORT qstrideTargets NAMESPACE qstride:: DESTINATION ${config_dir})
install(FILES ${PROJECT_BINARY_DIR}/qstrideConfig.cmake
  ${PROJECT_BINARY_DIR}/qstrideConfigVersion.cmake DESTINATION ${config_dir})
install(SCRIPT ${PROJECT_BINARY_DIR}/install_headers.cmake)
install(FILES circuits/circuit.schema.json circuits/noise.schema.json
  DESTINATION ${CMAKE_INSTALL_DATADIR}/qstride)
install(FILES LICENSE TYPE DOC)
