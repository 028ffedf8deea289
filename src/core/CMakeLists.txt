cudasmoke_library(core
  SOURCES benchmark.cpp change.cpp environment.cpp family.cpp gpu.cpp json.cpp python.cpp stage.cpp
          status_names.cpp text.cpp time.cpp version.cpp view.cpp
  USES fmt::fmt-header-only nlohmann_json::nlohmann_json)
target_include_directories(cudasmoke_core PUBLIC "${PROJECT_SOURCE_DIR}/src")
set_source_files_properties(json.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O1)
