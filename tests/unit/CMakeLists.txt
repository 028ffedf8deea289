cudasmoke_self_test(unit
  SOURCES json_test.cpp process_test.cpp reference_test.cpp report_test.cpp shell_test.cpp
          version_test.cpp
  USES cudasmoke_probes cudasmoke_report cudasmoke_test_support)
