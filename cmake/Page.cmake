# Puts the files of src/tool/viewer into one, which the command includes.
set(page_file "${PROJECT_BINARY_DIR}/page.html")
file(READ src/tool/viewer/page.html page)
file(GLOB page_parts CONFIGURE_DEPENDS src/tool/viewer/*.css src/tool/viewer/*.js)
foreach(part ${page_parts})
  get_filename_component(name "${part}" NAME)
  file(READ "${part}" content)
  string(REPLACE "<script src=\"${name}\">" "<script>\n${content}" page "${page}")
  string(REPLACE "<link rel=\"stylesheet\" href=\"${name}\" />" "<style>\n${content}</style>" page
                 "${page}")
endforeach()
file(WRITE "${page_file}.new" "${page}")
configure_file("${page_file}.new" "${page_file}" COPYONLY)
set_property(
  DIRECTORY
  APPEND
  PROPERTY CMAKE_CONFIGURE_DEPENDS src/tool/viewer/page.html ${page_parts})
