# qstride_add_to_wheel(TARGET DESTINATION SITE_PACKAGES)
#
# SITE_PACKAGES leads there from where the target is installed. NVIDIA's wheels put cuBLAS,
# cuSOLVER and NCCL in folders that the loader does not search, so they go on the target's own path.
function(qstride_add_to_wheel target destination site_packages)
  if(QSTRIDE_CUDA)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH
      "$ORIGIN/${site_packages}/nvidia/cu${CUDAToolkit_VERSION_MAJOR}/lib"
      "$ORIGIN/${site_packages}/nvidia/nccl/lib")
    # Otherwise CMake reserves room for that path with empty entries, which mean the working folder.
    set_property(TARGET ${target} PROPERTY BUILD_WITH_INSTALL_RPATH ON)
  endif()
  install(TARGETS ${target} DESTINATION ${destination} COMPONENT wheel EXCLUDE_FROM_ALL)
endfunction()
