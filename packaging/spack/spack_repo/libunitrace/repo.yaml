repo:
  namespace: libunitrace
  api: v2.0
