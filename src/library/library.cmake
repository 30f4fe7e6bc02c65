# libratesynth.so holds the modules, so a program that links it needs none of their headers.
add_library(library SHARED ${CMAKE_CURRENT_LIST_DIR}/ratesynth.cpp)
target_link_libraries(library PRIVATE ratesynth_flags)
target_link_options(library PRIVATE LINKER:--no-undefined,--exclude-libs,ALL)
target_compile_features(library INTERFACE cxx_std_20)
target_include_directories(library INTERFACE $<INSTALL_INTERFACE:include>)
set_target_properties(library PROPERTIES OUTPUT_NAME ratesynth EXPORT_NAME ratesynth
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                      INSTALL_RPATH $ORIGIN/ratesynth INSTALL_RPATH_USE_LINK_PATH ON)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(ratesynthConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS library EXPORT ratesynth LIBRARY DESTINATION lib)
install(FILES ${PROJECT_SOURCE_DIR}/include/ratesynth/library/ratesynth.hpp
        DESTINATION include/ratesynth)
install(EXPORT ratesynth NAMESPACE ratesynth:: FILE ratesynthConfig.cmake
        DESTINATION lib/cmake/ratesynth)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ratesynthConfigVersion.cmake
        DESTINATION lib/cmake/ratesynth)
