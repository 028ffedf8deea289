cudasmoke_library(diagnose
  SOURCES catalogue.cpp causes.cpp compatibility.cpp copies.cpp device_rules.cpp diagnose.cpp
          driver_library_rules.cpp driver_pages.cpp framework_build_rules.cpp
          framework_run_rules.cpp gpu_code_rules.cpp inquiry.cpp library_faults.cpp
          library_file_rules.cpp library_pages.cpp library_version_rules.cpp loader_rules.cpp
          log_patterns.cpp machine_rules.cpp outcome_rules.cpp packages.cpp phrases.cpp
          python_packages.cpp read_log.cpp remedies.cpp resource_rules.cpp software_pages.cpp
          toolchain_rules.cpp visibility_rule.cpp
  USES cudasmoke_core)
