cudasmoke_self_test(judge
  SOURCES peaks_test.cpp rules_test.cpp
  USES cudasmoke_diagnose cudasmoke_judge cudasmoke_test_support)
