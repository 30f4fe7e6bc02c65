# The package is put together in build/python/ratesynth.
set(package ${PROJECT_BINARY_DIR}/python/ratesynth)
file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
Python_add_library(python_package MODULE WITH_SOABI ${sources})
target_link_libraries(python_package PRIVATE ratesynth_flags pybind11::headers)
target_compile_definitions(python_package PRIVATE RATESYNTH_VERSION="${PROJECT_VERSION}")
target_link_options(python_package PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(python_package PROPERTIES OUTPUT_NAME _native
                      LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH_USE_LINK_PATH ON)

file(GLOB files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/ratesynth/*.py*)
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  configure_file(${file} ${package}/${name} COPYONLY)
endforeach()
# It stays in jobs/, where it also serves those who have not built the package.
configure_file(${PROJECT_SOURCE_DIR}/jobs/ratesynth_torch.py ${package}/torch.py COPYONLY)

set(RATESYNTH_PYTHON_FOLDER lib/ratesynth/python CACHE STRING "Where to install the package")
cmake_path(SET destination NORMALIZE ${RATESYNTH_PYTHON_FOLDER}/ratesynth)
# The package has its own copy of the Parquet module, so that it can be installed anywhere.
if(Parquet_FOUND)
  set_target_properties(python_package PROPERTIES INSTALL_RPATH $ORIGIN)
  set_target_properties(parquet_plugin PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS parquet_plugin LIBRARY DESTINATION ${destination})
endif()
install(TARGETS python_package LIBRARY DESTINATION ${destination})
install(FILES ${files} ${package}/torch.py DESTINATION ${destination})
