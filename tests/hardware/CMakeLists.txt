cudasmoke_self_test(hardware SOURCES hardware_test.cpp USES cudasmoke_test_support)
set_tests_properties(self.hardware PROPERTIES LABELS gpu RUN_SERIAL ON)

cudasmoke_self_test(kernels SOURCES kernels_test.cpp USES cudasmoke_workloads)
set_tests_properties(self.kernels PROPERTIES LABELS gpu RUN_SERIAL ON)

find_program(CUDASMOKE_SANITIZER compute-sanitizer HINTS ENV CUDA_HOME PATHS /usr/local/cuda
             PATH_SUFFIXES bin)
if(CUDASMOKE_SANITIZER)
  foreach(tool memcheck racecheck initcheck synccheck)
    add_test(NAME self.kernels-${tool} CONFIGURATIONS self
             COMMAND "${CUDASMOKE_SANITIZER}" --tool ${tool} --error-exitcode 1
                     $<TARGET_FILE:test-kernels>)
    set_tests_properties(self.kernels-${tool} PROPERTIES LABELS gpu RUN_SERIAL ON TIMEOUT 300)
  endforeach()
endif()
