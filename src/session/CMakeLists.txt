cudasmoke_library(session SOURCES findings.cpp USES cudasmoke_diagnose cudasmoke_host)
