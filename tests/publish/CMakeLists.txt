cudasmoke_self_test(publish
  SOURCES fleet_test.cpp record_test.cpp
  USES cudasmoke_publish cudasmoke_test_support)
