cudasmoke_self_test(compat
  SOURCES command_test.cpp tables_test.cpp
  USES cudasmoke_compat cudasmoke_test_support)
