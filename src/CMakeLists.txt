# One static library for each folder here. USES names the modules it may include.
function(ratesynth_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$|/parquet/arrow/[^/]*$")
  add_library(ratesynth_${name} STATIC ${sources})
  list(TRANSFORM module_USES PREPEND ratesynth_)
  target_include_directories(ratesynth_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include
                             ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(ratesynth_${name} PUBLIC ${module_USES} fmt::fmt hwy::hwy
                        nlohmann_json::nlohmann_json header_libraries
                        PRIVATE ${module_LIBRARIES})
  # Highway includes a kernel file once for each instruction set, so it must stand alone.
  list(FILTER sources INCLUDE REGEX "_kernels\\.cpp$")
  set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

ratesynth_module(core)
ratesynth_module(parquet USES core LIBRARIES ${CMAKE_DL_LIBS})
include(parquet/plugin.cmake)
ratesynth_module(input USES core parquet
                 LIBRARIES LibArchive::LibArchive ZLIB::ZLIB Iconv::Iconv FastFloat::fast_float
                           date::date hwy::hwy_contrib)
ratesynth_module(cluster USES core)
ratesynth_module(sampling USES core)
ratesynth_module(model USES core cluster)
ratesynth_module(methods USES model sampling)
ratesynth_module(columns USES model sampling)
ratesynth_module(privacy USES model)
ratesynth_module(private_fit USES methods LIBRARIES eigen sodium)
ratesynth_module(generate USES model sampling)
ratesynth_module(store USES model parquet
                 LIBRARIES hdf5_library ZLIB::ZLIB ${XXHASH_LIBRARY} hwy::hwy_contrib)
ratesynth_module(recommend USES core LIBRARIES eigen)
ratesynth_module(evaluate USES core recommend)
ratesynth_module(pipeline USES input privacy private_fit methods columns generate store evaluate)
target_compile_definitions(ratesynth_pipeline PRIVATE RATESYNTH_VERSION="${PROJECT_VERSION}")
ratesynth_module(flags USES pipeline)

if(pybind11_FOUND)
  include(python/package.cmake)
endif()
if(NOT RATESYNTH_PROGRAM)
  return()
endif()
include(library/library.cmake)

ratesynth_module(comm USES core LIBRARIES MPI::MPI_CXX)
ratesynth_module(cli USES comm flags LIBRARIES Boost::program_options)

add_executable(ratesynth cli/main.cpp)
target_link_libraries(ratesynth PRIVATE ratesynth_cli)
target_compile_definitions(ratesynth PRIVATE RATESYNTH_VERSION="${PROJECT_VERSION}")
set_target_properties(ratesynth PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# These only hand out work, so optimising them further would just lengthen the build. The pipeline
# is not among them, since the linker takes its copies of the templates that others use.
foreach(target ratesynth_flags ratesynth_comm ratesynth_cli ratesynth)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
if(RATESYNTH_SANITIZE)
  # The tests spend most of their time here.
  target_compile_options(ratesynth_methods PRIVATE -O1)
endif()
