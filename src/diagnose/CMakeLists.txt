cudasmoke_library(diagnose
  SOURCES compatibility.cpp copies.cpp device_rules.cpp diagnose.cpp driver_library_rules.cpp
          gpu_code_rules.cpp inquiry.cpp library_faults.cpp library_file_rules.cpp
          library_version_rules.cpp loader_rules.cpp machine_rules.cpp outcome_rules.cpp packages.cpp
          remedies.cpp resource_rules.cpp toolchain_rules.cpp visibility_rule.cpp
  USES cudasmoke_core)
