# Everything comes from the system: compute nodes are offline.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Boost REQUIRED NO_MODULE COMPONENTS program_options)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(FastFloat REQUIRED)
find_package(date REQUIRED)
find_package(hwy REQUIRED)
find_package(LibArchive REQUIRED)
find_package(Iconv REQUIRED)
find_package(ZLIB REQUIRED)

# xxHash ships no CMake package.
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
add_library(header_libraries INTERFACE)
target_include_directories(header_libraries SYSTEM INTERFACE ${XXHASH_INCLUDE_DIR})

# Eigen sizes its blocks by the processor's caches, which would change the order of its sums.
add_library(eigen INTERFACE)
target_link_libraries(eigen INTERFACE Eigen3::Eigen)
target_compile_definitions(eigen INTERFACE EIGEN_NO_CPUID EIGEN_DONT_PARALLELIZE)

# Paths that no cluster needs would only lengthen the build: AVX-512, AVX2 and plain code remain.
add_compile_definitions("HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4)")

add_library(hdf5_library INTERFACE)
target_link_libraries(hdf5_library INTERFACE HDF5::HDF5
                      $<$<BOOL:${HDF5_IS_PARALLEL}>:MPI::MPI_CXX>)
