cmake_minimum_required(VERSION 3.20)
# FindHDF5 needs the C language.
project(ratesynth VERSION 2.0.0 LANGUAGES C CXX
        DESCRIPTION "Synthetic rating datasets of any size, learnt from a real one")

option(RATESYNTH_PROGRAM "Build the program and the C++ library, not only the Python package" ON)
option(RATESYNTH_TESTS "Build the tests" OFF)
option(RATESYNTH_WERROR "Treat compiler warnings as errors" OFF)
option(RATESYNTH_SANITIZE "Check memory accesses, undefined behaviour and library calls" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Most of the compiler's time goes on library headers, which this reads once for each target.
option(CMAKE_UNITY_BUILD "Compile each target as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The modules also go into shared libraries. Hidden symbols keep calls direct there.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

# Fused multiply-adds round differently, and only some processors have them.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow
                    $<$<BOOL:${RATESYNTH_WERROR}>:-Werror>)
if(RATESYNTH_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

include(src/dependencies.cmake)
if(Parquet_FOUND)
  # Whatever is linked here finds the Parquet module through its run path.
  list(APPEND CMAKE_BUILD_RPATH ${PROJECT_BINARY_DIR}/lib)
endif()
add_subdirectory(src)
if(RATESYNTH_PROGRAM)
  include(src/packaging.cmake)
endif()

if(RATESYNTH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
