cudasmoke_library(compat
  SOURCES answer.cpp fit.cpp jax.cpp json.cpp machine.cpp onnxruntime.cpp projects.cpp recipes.cpp
          source_build.cpp tensorflow.cpp text.cpp torch.cpp
  USES cudasmoke_diagnose cudasmoke_report)
