if(CUDASMOKE_FUZZ)
  set(readers findings.cpp past.cpp peers.cpp run.cpp scanner.cpp setup.cpp skim.cpp
              track.cpp)
  list(TRANSFORM readers PREPEND "${PROJECT_SOURCE_DIR}/src/history/")
  add_executable(fuzz-history fuzz.cpp ${readers})
  target_link_libraries(fuzz-history PRIVATE cudasmoke_fuzzed)
  target_link_options(fuzz-history PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz-history)
  return()
endif()

cudasmoke_self_test(history
  SOURCES files_test.cpp fleet_test.cpp nightly_test.cpp skim_test.cpp track_test.cpp
  USES cudasmoke_simulation cudasmoke_test_support)
