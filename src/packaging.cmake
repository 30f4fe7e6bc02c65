# `cmake --install` and `cpack`. The library and the Python package have rules in their folders.
include(GNUInstallDirs)

# A job then finds the libraries of the modules it was built with.
set_target_properties(ratesynth PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
# The scripts find the binary at ../../../bin, so these two folders are fixed.
install(TARGETS ratesynth RUNTIME DESTINATION bin)
if(Parquet_FOUND)
  set_property(TARGET ratesynth APPEND PROPERTY INSTALL_RPATH $ORIGIN/../lib/ratesynth)
  set_target_properties(parquet_plugin PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS parquet_plugin LIBRARY DESTINATION lib/ratesynth)
endif()
install(DIRECTORY jobs cluster-configs DESTINATION share/ratesynth USE_SOURCE_PERMISSIONS
        PATTERN __pycache__ EXCLUDE)
install(FILES README.md TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC OPTIONAL)

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
find_program(FILE_PROGRAM file)
# A .deb can depend only on what the system installed.
if(DPKG_SHLIBDEPS AND FILE_PROGRAM AND XXHASH_LIBRARY MATCHES "^/usr/")
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_VENDOR ratesynth)
set(CPACK_PACKAGE_CONTACT "The ratesynth project")
set(CPACK_PACKAGE_DESCRIPTION "An MPI batch job that learns from a ratings file and generates
millions to billions of synthetic users, with scripts for Slurm.")
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3-h5py, python3-scipy, python3-torch, slurm-client")
# The libraries are found from the binary, but the launcher is not one of them.
if(MPI_CXX_LIBRARIES MATCHES mpich)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS mpich)
else()
  set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
endif()
include(CPack)
