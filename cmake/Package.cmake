# The Debian package: `cpack` in a build folder.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_NAME lockstep)
set(CPACK_PACKAGE_CONTACT "The Lockstep authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS  # whatever the packager's umask
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Runs RDNA shader code on an independent interpreter and, recompiled to SPIR-V,
on a Vulkan driver or a checked SPIR-V machine, and compares the results.
Holds the programs, their corpus, the manual, and the libraries with headers.")

# dpkg-shlibdeps finds what is linked. It cannot see what is loaded on demand, nor what a user of the libraries links.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(loaded_on_demand "libllvm19 | libllvm20 | libllvm21 | libllvm22")
if(LOCKSTEP_HAS_VULKAN)
  list(APPEND loaded_on_demand libvulkan1 mesa-vulkan-drivers vulkan-validationlayers)
endif()
set(linked_by_users libfmt-dev libssl-dev libtomlplusplus-dev nlohmann-json3-dev spirv-headers
                    "spirv-tools-dev | spirv-tools")
string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS ${loaded_on_demand} ${linked_by_users})
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS glslang-tools)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS linux-perf)

include(CPack)
