if(CUDASMOKE_FUZZ)
  add_executable(fuzz-proc fuzz.cpp "${PROJECT_SOURCE_DIR}/src/session/parsers.cpp")
  target_link_libraries(fuzz-proc PRIVATE cudasmoke_fuzzed)
  target_link_options(fuzz-proc PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz-proc)
  return()
endif()

add_executable(waiting-job waiting_job.cpp)
target_link_libraries(waiting-job PRIVATE ${CMAKE_DL_LIBS})

cudasmoke_self_test(session
  SOURCES fixes_test.cpp live_test.cpp staged_test.cpp
  USES cudasmoke_session cudasmoke_test_support)
add_dependencies(test-session waiting-job cublas-user)

find_package(Python3 3.8 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME self.package COMMAND Python3::Interpreter -B -m unittest test_package
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/python/tests" CONFIGURATIONS self)
  set_tests_properties(self.package PROPERTIES LABELS self TIMEOUT 900
                                               ENVIRONMENT "CUDASMOKE_BUILD=${PROJECT_BINARY_DIR}")
endif()
