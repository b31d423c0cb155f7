# The man pages and the shell's completion, which the command writes from its own tables.
set(help_directory "${PROJECT_BINARY_DIR}/help")
add_custom_command(
  TARGET unitrace_command
  POST_BUILD
  COMMAND sh "${PROJECT_SOURCE_DIR}/cmake/write-help.sh" "$<TARGET_FILE:unitrace_command>"
          "${help_directory}"
  COMMENT "Writing the man pages and the completion"
  VERBATIM)
install(DIRECTORY "${help_directory}/" TYPE DATA)
