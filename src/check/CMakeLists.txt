cudasmoke_library(check
  SOURCES check.cpp examine.cpp examine_python.cpp framework_stage.cpp gather.cpp interpreter.cpp
          load.cpp load_supervisor.cpp nvcc_stage.cpp plan.cpp
          rehearsal.cpp stamp.cpp supervise.cpp trials.cpp worker.cpp worker_main.cpp
  USES cudasmoke_diagnose cudasmoke_host cudasmoke_judge cudasmoke_process cudasmoke_session cudasmoke_workloads)
target_compile_definitions(cudasmoke_check PUBLIC CUDASMOKE_VERSION="${PROJECT_VERSION}")
cudasmoke_embed(cudasmoke_check "${CMAKE_CURRENT_SOURCE_DIR}/describe_interpreter.py")
cudasmoke_embed(cudasmoke_check "${CMAKE_CURRENT_SOURCE_DIR}/run_framework.py")
