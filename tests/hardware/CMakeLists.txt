cudasmoke_self_test(hardware SOURCES hardware_test.cpp USES cudasmoke_test_support)
set_tests_properties(self.hardware PROPERTIES LABELS gpu RUN_SERIAL ON)
