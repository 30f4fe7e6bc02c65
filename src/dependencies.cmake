# Everything comes from the system: compute nodes are offline.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
if(HDF5_VERSION VERSION_GREATER_EQUAL 1.11 AND HDF5_VERSION VERSION_LESS 1.12.1)
  message(FATAL_ERROR "HDF5 ${HDF5_VERSION} cannot turn file locking off. "
                      "Use 1.12.1 or later, or a 1.10 from 1.10.7 on.")
endif()
find_package(Eigen3 REQUIRED NO_MODULE)
# RHEL's Boost has no CMake package, and CMake 3.30 deprecates the module that finds it without one.
find_package(Boost QUIET CONFIG COMPONENTS program_options)
if(NOT Boost_FOUND)
  find_package(Boost REQUIRED MODULE COMPONENTS program_options)
endif()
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

# xxHash ships no CMake package.
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
add_library(header_libraries INTERFACE)
target_include_directories(header_libraries SYSTEM INTERFACE ${XXHASH_INCLUDE_DIR})

# Eigen sizes its blocks by the processor's caches, which would change the order of its sums.
add_library(eigen INTERFACE)
target_link_libraries(eigen INTERFACE Eigen3::Eigen)
target_compile_definitions(eigen INTERFACE EIGEN_NO_CPUID EIGEN_DONT_PARALLELIZE)

# Other paths would only lengthen the build, and SVE's vectors cannot be members or array elements.
add_compile_definitions("HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_EMU128|HWY_SCALAR))")

add_library(hdf5_library INTERFACE)
target_link_libraries(hdf5_library INTERFACE HDF5::HDF5
                      $<$<BOOL:${HDF5_IS_PARALLEL}>:MPI::MPI_CXX>)
