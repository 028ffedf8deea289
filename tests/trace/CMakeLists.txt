if(CUDASMOKE_FUZZ)
  add_executable(fuzz-trace fuzz.cpp "${PROJECT_SOURCE_DIR}/src/trace/tally.cpp")
  target_link_libraries(fuzz-trace PRIVATE cudasmoke_fuzzed)
  target_link_options(fuzz-trace PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz-trace)
  return()
endif()

include_directories("${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/tests")
fake_library(tracing_cupti fake_cupti.cpp)
add_executable(traced-program traced_program.cpp)
target_link_libraries(traced-program PRIVATE ${CMAKE_DL_LIBS})

cudasmoke_self_test(trace
  SOURCES tally_test.cpp trace_test.cpp
  USES cudasmoke_trace cudasmoke_test_support)
add_dependencies(test-trace traced-program)
