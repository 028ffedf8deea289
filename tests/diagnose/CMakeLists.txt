cudasmoke_self_test(diagnose
  SOURCES compatibility_test.cpp driver_scenarios.cpp library_scenarios.cpp machines.cpp
          read_log_test.cpp remedies_test.cpp rules_test.cpp toolchain_scenarios.cpp
  USES cudasmoke_diagnose)
