# In a checkout: rattler-build build --recipe packaging/conda/recipe.yaml --channel conda-forge
package:
  name: libunitrace
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script: build.sh

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ stdlib('c') }}
    - bzip2
    - cmake >=3.21
    - curl
    - make
    - python
    # OTF2's configure script wants it.
    - ${{ compiler('cxx') }}
    # The wrappers need only an MPI's header. Two MPIs cannot share an environment, so Open MPI is
    # here and MPICH is in the host's.
    - openmpi
  host:
    - elfutils
    - jansson
    - libarchive
    - libmicrohttpd
    - libsqlite
    - mpich
    - papi
    - xxhash
    - zlib
  # elfutils and papi are loaded at run time, so the build takes them for needless. They are not.
  ignore_run_exports:
    from_package:
      - ${{ compiler('cxx') }}
      - mpich
      - openmpi
      - xxhash

tests:
  - files: { source: [share/examples/pairs.c] }
    requirements:
      run: [c-compiler, pkg-config, mpich]
    script: test.sh
  - files: { source: [share/examples/pairs.c] }
    requirements:
      run: [c-compiler, pkg-config, openmpi]
    script: test.sh

about:
  summary: Tracing and profiling for MPI, OpenMP and threaded programs
  description: |
    libunitrace tells you why an MPI job is slow or hangs. One package serves Open MPI and the MPIs
    with MPICH's ABI, and depends on none of them. It has private copies of OTF2 (BSD-3-Clause) and
    of libbfd (GPL-3.0-or-later), which only the module libunitrace_bfd.so is linked with.
