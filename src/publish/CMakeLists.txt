cudasmoke_library(publish SOURCES record.cpp USES cudasmoke_history cudasmoke_report)
