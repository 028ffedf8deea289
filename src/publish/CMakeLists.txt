cudasmoke_library(publish
  SOURCES exposition.cpp fleet_html.cpp fleet_json.cpp fleet_prometheus.cpp fleet_text.cpp markup.cpp
          overview.cpp page_data.cpp record_html.cpp record_prometheus.cpp
  USES cudasmoke_history cudasmoke_report)
foreach(file copy.js elements.js explorer.html explorer.js fleet.css fleet_data.js heat_map.js
             page.css trend.js)
  cudasmoke_embed(cudasmoke_publish "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
endforeach()
