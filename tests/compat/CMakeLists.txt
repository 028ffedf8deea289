cudasmoke_self_test(compat
  SOURCES cases_test.cpp command_test.cpp tables_test.cpp
  USES cudasmoke_compat cudasmoke_test_python)
