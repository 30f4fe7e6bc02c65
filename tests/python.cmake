# Tests of the binary, the package and jobs/: one CTest entry for each pytest file.

if(NOT RATESYNTH_PYTHON)
  message(FATAL_ERROR "The tests need a Python with pytest, h5py and SciPy. "
                      "Run tests/run.sh, or name one with -DRATESYNTH_PYTHON=PATH.")
endif()

file(GLOB python_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     cli/test_*.py jobs/test_*.py python/test_*.py)
foreach(file IN LISTS python_tests)
  string(REGEX REPLACE "^(.*)/test_(.*)\\.py$" "\\1.\\2" name ${file})
  add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND ${RATESYNTH_PYTHON} -B -m pytest -q -rfEs -p no:cacheprovider tests/${file})
  # A file whose tests were all skipped shows as skipped, not as passed.
  set_tests_properties(${name} PROPERTIES
                       ENVIRONMENT RATESYNTH_BINARY=${PROJECT_BINARY_DIR}/ratesynth
                       SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in " TIMEOUT 900)
endforeach()

# CTest hides the output of tests that pass, and with it the reasons for skips.
file(WRITE ${PROJECT_BINARY_DIR}/print-skips.sh
     "grep -hE '^SKIPPED |: Skipped$' Testing/Temporary/LastTest.log.tmp* || true\n")
file(WRITE ${PROJECT_BINARY_DIR}/CTestCustom.cmake
     "set(CTEST_CUSTOM_POST_TEST \"sh print-skips.sh\")\n")
