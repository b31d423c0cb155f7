format:
  line_width: 100
lint:
  # Lower case is for variables that only their own file uses.
  private_var_pattern: "[a-z][0-9a-z_]+"
