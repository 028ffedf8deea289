cudasmoke_library(history SOURCES findings.cpp setup.cpp time.cpp USES cudasmoke_core)
