"""Gives an archive to the independent checker."""

import functools
import gc
import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path


@functools.cache
def script_of(program):
    """Its compiled code, if it is a script for the Python that runs the tests."""
    path = Path(program)
    if path.is_file() and path.read_bytes().startswith(f"#!{sys.executable}\n".encode()):
        return compile(path.read_bytes(), program, "exec")


def become_script(code, command, output):
    status = 1
    try:
        gc.freeze()  # or a collection would copy the whole heap of the tests
        sys.argv, sys.stdout, sys.stderr = command, output, output
        for descriptor in (1, 2):
            os.dup2(output.fileno(), descriptor)
        exec(code, {"__name__": "__main__", "__file__": command[0]})
        status = 0
    except SystemExit as end:
        status = 0 if end.code in (0, None) else 1
    except BaseException:
        traceback.print_exc()
    finally:
        output.flush()
        os._exit(status)


def check(program, *arguments):
    """A script runs in a fork, since starting Python takes five times as long as a usual check."""
    command = [str(word) for word in (program, *arguments)]
    with tempfile.TemporaryFile("w+", errors="backslashreplace") as output:
        if code := script_of(command[0]):
            status = os.waitpid(os.fork() or become_script(code, command, output), 0)[1]
        else:
            status = subprocess.run(command, stdout=output, stderr=output).returncode
        output.seek(0)
        assert status == 0, output.read()
