"""What one program is linked with to run under unitrace, under EZTrace, or under nothing."""

from typing import List

from bench import Bench

# It needs some module. Its pthread module deadlocks when a program registers a region.
EZTRACE_FOR_REGIONS = ["eztrace", "-t", "posixio"]


def empty_library(bench: Bench) -> List[str]:
    bench.build("libempty.so", "empty.c", "-shared", "-fPIC", bench.headers)
    return [bench.headers, f"-L{bench.directory}", f"-Wl,-rpath,{bench.directory}", "-lempty"]


def eztrace_library(bench: Bench) -> List[str]:
    """For regions by handle; the other calls are empty."""
    flags = ["-c", bench.headers]
    regions = bench.build("eztrace_regions.o", "eztrace_regions.c", *flags)
    peers = ["-leztrace-lib", "-leztrace-core", "-lopen-trace-format2"]
    return [str(regions), *peers, *empty_library(bench)]
