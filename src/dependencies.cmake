# Everything comes from the system: compute nodes are offline.
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
if(HDF5_VERSION VERSION_GREATER_EQUAL 1.11 AND HDF5_VERSION VERSION_LESS 1.12.1)
  message(FATAL_ERROR "HDF5 ${HDF5_VERSION} cannot turn file locking off. "
                      "Use 1.12.1 or later, or a 1.10 from 1.10.7 on.")
endif()
if(RATESYNTH_PROGRAM OR HDF5_IS_PARALLEL)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()
if(RATESYNTH_PROGRAM)
  # RHEL's Boost has no CMake package, and CMake 3.30 deprecates the module that needs none.
  find_package(Boost QUIET CONFIG COMPONENTS program_options)
  if(NOT Boost_FOUND)
    find_package(Boost REQUIRED MODULE COMPONENTS program_options)
  endif()
endif()
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(FastFloat REQUIRED)
find_package(date REQUIRED)
find_package(hwy 1.0 REQUIRED)
find_package(LibArchive REQUIRED)
find_package(Iconv REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Parquet QUIET CONFIG)
if(NOT Parquet_FOUND)
  message(STATUS "Apache Arrow was not found, so this build will have no Parquet")
endif()

# Debian's packages belong to /usr/bin/python3, which need not be the first on PATH.
if(NOT RATESYNTH_PYTHON AND NOT Python_EXECUTABLE)
  find_program(path_python python3)
  if(RATESYNTH_TESTS)
    set(test_imports ", pytest, h5py")
  endif()
  foreach(interpreter ${path_python} /usr/bin/python3)
    execute_process(COMMAND ${interpreter} -c "import scipy${test_imports}"
                    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    if(status EQUAL 0)
      set(RATESYNTH_PYTHON ${interpreter} CACHE FILEPATH "The Python of the package and the tests")
      break()
    endif()
  endforeach()
endif()
if(RATESYNTH_PYTHON)
  set(Python_EXECUTABLE ${RATESYNTH_PYTHON})
endif()
if(NOT RATESYNTH_PROGRAM)
  set(python_need REQUIRED)
endif()
find_package(Python 3.9 QUIET ${python_need} COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  find_package(pybind11 2.10 QUIET ${python_need} CONFIG)
endif()
if(NOT pybind11_FOUND)
  message(STATUS "Python's headers or pybind11 were not found, so there will be no Python package")
endif()

# xxHash ships no CMake package.
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
add_library(header_libraries INTERFACE)
target_include_directories(header_libraries SYSTEM INTERFACE ${XXHASH_INCLUDE_DIR})

# Nor does libsodium.
find_path(SODIUM_INCLUDE_DIR sodium.h REQUIRED)
find_library(SODIUM_LIBRARY sodium REQUIRED)
add_library(sodium INTERFACE)
target_include_directories(sodium SYSTEM INTERFACE ${SODIUM_INCLUDE_DIR})
target_link_libraries(sodium INTERFACE ${SODIUM_LIBRARY})

# Eigen sizes its blocks by the processor's caches, which would change the order of its sums.
add_library(eigen INTERFACE)
target_link_libraries(eigen INTERFACE Eigen3::Eigen)
target_compile_definitions(eigen INTERFACE EIGEN_NO_CPUID EIGEN_DONT_PARALLELIZE)

# Other paths would only lengthen the build, and SVE's vectors cannot be members or array elements.
add_compile_definitions("HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_EMU128|HWY_SCALAR))")

add_library(hdf5_library INTERFACE)
target_link_libraries(hdf5_library INTERFACE HDF5::HDF5
                      $<$<BOOL:${HDF5_IS_PARALLEL}>:MPI::MPI_CXX>)
