"""Gives twelve tasks to three workers of multiprocessing, which are started as argv[2] says."""

import ctypes
import multiprocessing
import sys

library = ctypes.CDLL(sys.argv[1])


def square(number):
    library.unitrace_begin(b"task")
    library.unitrace_end(b"task")
    return number * number


if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[2]).Pool(3) as pool:
        print(sum(pool.map(square, range(12), chunksize=1)))
