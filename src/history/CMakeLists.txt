cudasmoke_library(history SOURCES findings.cpp USES cudasmoke_core)
