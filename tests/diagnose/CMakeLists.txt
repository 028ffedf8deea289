if(CUDASMOKE_FUZZ)
  add_executable(fuzz-diagnose fuzz.cpp)
  target_link_libraries(fuzz-diagnose PRIVATE cudasmoke_diagnose cudasmoke_fuzzed)
  target_include_directories(fuzz-diagnose PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_options(fuzz-diagnose PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz-diagnose)
  return()
endif()

cudasmoke_self_test(diagnose
  SOURCES compatibility_test.cpp driver_scenarios.cpp framework_scenarios.cpp
          library_scenarios.cpp machines.cpp read_log_test.cpp remedies_test.cpp rules_test.cpp
          toolchain_scenarios.cpp
  USES cudasmoke_diagnose)
