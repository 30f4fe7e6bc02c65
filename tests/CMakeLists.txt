find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(Threads REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC ratesynth_core GTest::gmock rapidcheck Threads::Threads)

add_custom_target(unit_tests)

# One program for each module, from tests/MODULE/*_test.cpp.
function(ratesynth_module_tests name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*_test.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE ratesynth_${name} test_support GTest::gtest_main
                        ${ARGN})
  # Tests spend their time in the optimised libraries; their own code only has to compile fast.
  target_compile_options(${name}_tests PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name}_tests)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT RC_PARAMS=seed=1 LABELS unit)
  add_dependencies(unit_tests ${name}_tests)
endfunction()

ratesynth_module_tests(core)
ratesynth_module_tests(input LibArchive::LibArchive)
ratesynth_module_tests(cluster)
ratesynth_module_tests(sampling)
ratesynth_module_tests(model)
ratesynth_module_tests(methods ratesynth_generate ratesynth_store)
ratesynth_module_tests(columns ratesynth_methods ratesynth_generate ratesynth_store)
ratesynth_module_tests(privacy)
ratesynth_module_tests(private_fit eigen)
ratesynth_module_tests(generate ratesynth_methods)
ratesynth_module_tests(store ratesynth_methods)
ratesynth_module_tests(recommend)
ratesynth_module_tests(evaluate)

add_executable(comm_tests comm/mpi_collective_test.cpp)
target_link_libraries(comm_tests PRIVATE ratesynth_comm ratesynth_pipeline test_support)
target_compile_options(comm_tests PRIVATE -O0)
set(mpi_test_environment
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader)
foreach(ranks 1 2 3 5)
  add_test(NAME comm_on_${ranks}_ranks COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
           $<TARGET_FILE:comm_tests> ${ranks})
  set_tests_properties(comm_on_${ranks}_ranks PROPERTIES ENVIRONMENT "${mpi_test_environment}")
endforeach()

include(python.cmake)
# The longest start first, so that no core waits for them at the end.
set_tests_properties(methods jobs.slurm cli.evaluate cli.links PROPERTIES COST 100)
