# Spack supplies these modules, and its packages import all of its names.
# mypy: ignore-errors
# flake8: noqa: F403, F405
import glob
from pathlib import Path

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import *


class Libunitrace(CMakePackage):
    """libunitrace tells you why an MPI job is slow or hangs. It traces and profiles MPI, OpenMP and
    threaded programs, and writes OTF2. It is unrelated to Intel's GPU tool unitrace."""

    # The source is the newest commit of the checkout that this file is in.
    git = Path(__file__).resolve().parents[6].as_uri()

    version("develop")

    variant("mpi", default=True, description="Build the wrappers for an MPI")
    variant("papi", default=True, description="Count hardware events with PAPI")
    variant("bfd", default=True, description="Name functions and lines with libbfd and libdw")
    variant("fortran", default=True, description="Compile the Fortran module")

    requires("platform=linux")
    requires("target=x86_64:", "target=aarch64:", msg="it runs on x86-64 and aarch64")

    depends_on("c", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.21:", type="build")
    depends_on("xxhash@0.8:", type="build")
    depends_on("otf2@3:")
    depends_on("jansson@2.11:")
    depends_on("libarchive@3:")
    depends_on("libmicrohttpd@0.9.71:")
    depends_on("sqlite@3.26:")
    depends_on("zlib-api")
    depends_on("papi+shared", when="+papi")
    depends_on("binutils@2.30:+libiberty", when="+bfd")
    depends_on("elfutils@0.173:", when="+bfd")

    with when("+mpi"):
        # The wrappers link to no MPI, but `unitrace recover` loads this one under a launcher.
        depends_on("mpi")
        depends_on("python@3.6:", type="build")

    sanity_check_is_file = ["bin/unitrace", "lib/libunitrace.so.0"]

    def cmake_args(self):
        spec = self.spec
        arguments = [
            self.define_from_variant(f"UNITRACE_{name.upper()}", name)
            for name in ("mpi", "papi", "bfd", "fortran")
        ]
        arguments.append(self.define("UNITRACE_FIND_MPI", False))
        if spec.satisfies("+mpi"):
            arguments.append(self.define("UNITRACE_MPI_COMPILERS", spec["mpi"].mpicc))
            arguments.append(self.define("Python3_EXECUTABLE", spec["python"].command.path))
        return arguments

    @run_after("install", when="+bfd")
    def check_names(self):
        """Without a usable libbfd the build only warns, and the variant would then be untrue."""
        if not Path(self.prefix.lib, "libunitrace_bfd.so").exists():
            raise InstallError("libbfd could not be used; CMake's warning in the log says why")

    def test_record(self):
        """Records a program that is not relinked, and reads its report."""
        unitrace = Executable(self.prefix.bin.unitrace)
        unitrace("run", "true")
        assert glob.glob("unitrace-true-*/traces.otf2")
        assert "call path" in unitrace("report", output=str)
