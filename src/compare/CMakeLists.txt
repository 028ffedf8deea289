cudasmoke_library(compare SOURCES compare.cpp render.cpp USES cudasmoke_history cudasmoke_report)
