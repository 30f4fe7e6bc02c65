# The shared module that holds all calls to Arrow. See include/ratesynth/parquet/plugin.hpp.
set(plugin_file "")
if(Parquet_FOUND)
  # An installed program must not meet another release's module.
  set(plugin_name ratesynth-parquet-${PROJECT_VERSION})
  set(plugin_file ${plugin_name}${CMAKE_SHARED_MODULE_SUFFIX})
  file(GLOB plugin_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/arrow/*.cpp)
  # A Vocabulary allocates through huge_pages.cpp, which has no state.
  add_library(parquet_plugin MODULE ${plugin_sources} core/huge_pages.cpp)
  target_include_directories(parquet_plugin PRIVATE ${PROJECT_SOURCE_DIR}/include
                             ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(parquet_plugin PRIVATE Parquet::parquet_shared fmt::fmt)
  target_link_options(parquet_plugin PRIVATE LINKER:--no-undefined)
  set_target_properties(parquet_plugin PROPERTIES PREFIX "" OUTPUT_NAME ${plugin_name}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  add_dependencies(ratesynth_parquet parquet_plugin)
endif()
target_compile_definitions(ratesynth_parquet PRIVATE RATESYNTH_PLUGIN_FILE="${plugin_file}")
