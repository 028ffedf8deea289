cudasmoke_library(publish
  SOURCES exposition.cpp markup.cpp record_html.cpp record_prometheus.cpp
  USES cudasmoke_history cudasmoke_report)
foreach(file copy.js page.css)
  cudasmoke_embed(cudasmoke_publish "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
endforeach()
