"""Runs the tests against a build with -DUNITRACE_SANITIZE, and collects what is reported."""

import os
import re
import shutil
import subprocess
from pathlib import Path

RUNTIMES = {"address": "-lasan", "undefined": "-lubsan", "thread": "-ltsan"}
# MPI's compilers call these in turn.
COMPILERS = ["cc", "c++", "gcc", "g++", "gfortran", "f95", "clang", "clang++"]
# A sanitizer calls dlopen on our behalf, which then heeds only the old kind of run path.
WRAPPER = """#!/bin/sh
case " $* " in
*" -"[cES]" "* | *" -fsyntax-only "* | *" -shared "* | *" -static "*) exec {compiler} "$@" ;;
*" -lmpich "*) set -- "$@" -Wl,{yielding} ;;
esac
exec {compiler} "$@" -Wl,{start},--disable-new-dtags \\
    -Wl,--push-state,--no-as-needed,{runtimes},--pop-state
"""
# The runtime's own start leaves errno set.
START = "#include <errno.h>\n__attribute__((constructor)) static void clear(void) { errno = 0; }"
YIELDING = Path(__file__).resolve().parents[1] / "programs" / "yielding_mpich.c"
REPORT = re.compile(r"(ERROR|WARNING|FATAL|SUMMARY): \w+Sanitizer|Sanitizer:|: runtime error: ")
# AddressSanitizer says this of every program that calls swapcontext.
NOTICE = re.compile(r"==\d+==WARNING: ASan doesn't fully support makecontext/swapcontext.*\n")


def link_programs_with(sanitizers, tools):
    """The runtimes come last, so that our pthread wrappers still see the program as the caller."""
    runtimes = ",".join(RUNTIMES[name] for name in sanitizers)
    start, yielding = tools / "start.o", tools / "yielding.o"
    subprocess.run(["cc", "-fPIC", "-xc", "-c", "-", "-o", start], input=START.encode(), check=True)
    subprocess.run(["cc", "-fPIC", "-D_GNU_SOURCE", "-c", YIELDING, "-o", yielding], check=True)
    for name in filter(shutil.which, COMPILERS):
        text = WRAPPER.format(
            compiler=shutil.which(name), start=start, yielding=yielding, runtimes=runtimes
        )
        (tools / name).write_text(text)
        (tools / name).chmod(0o755)
    os.environ["PATH"] = f"{tools}:{os.environ['PATH']}"


def report_into(directory):
    """Files also catch a process whose status and output no test looks at."""
    log = f"log_path={directory}/report"
    directory.chmod(0o777)
    os.environ.update(
        # MPI leaks, and the library keeps its pointers in mappings that are not searched.
        ASAN_OPTIONS=f"{log}:verify_asan_link_order=0:detect_leaks=0",
        # Beside AddressSanitizer, only the summary reaches the file.
        UBSAN_OPTIONS=f"{log}:print_summary=1:report_error_type=1:print_stacktrace=1",
        TSAN_OPTIONS=f"{log}:atexit_sleep_ms=0",
    )


def take_reports(directory):
    text = ""
    for file in sorted(directory.iterdir()):
        text += NOTICE.sub("", file.read_text(errors="replace"))
        file.unlink()
    return text
