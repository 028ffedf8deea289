cudasmoke_self_test(bench
  SOURCES bench_test.cpp burn_test.cpp measure_test.cpp operands_test.cpp
  USES cudasmoke_test_support cudasmoke_workloads)
add_dependencies(test-bench cudasmoke-bench)

cudasmoke_self_test(bench-hardware SOURCES hardware_test.cpp
  USES cudasmoke_test_support cudasmoke_workloads)
set_tests_properties(self.bench-hardware PROPERTIES LABELS gpu RUN_SERIAL ON)

if(CUDASMOKE_VENDOR_HEADERS)
  cudasmoke_self_test(bench-abi SOURCES abi_test.cpp USES cudasmoke_core)
  target_include_directories(test-bench-abi SYSTEM PRIVATE ${CUDASMOKE_VENDOR_HEADERS})
endif()
