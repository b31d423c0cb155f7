"""An mpi4py program, which loads MPI late and ends it from an exit handler."""

import threading
from array import array

helper = threading.Thread(target=int)
helper.start()
helper.join()

from mpi4py import MPI  # noqa: E402

world = MPI.COMM_WORLD
right, left = (world.rank + 1) % world.size, (world.rank - 1) % world.size
numbers = array("d", [world.rank] * 5)
world.Sendrecv_replace(numbers, right, 1, left, 1)
world.Allreduce(MPI.IN_PLACE, numbers)
request = world.isend({"from": world.rank}, right, 2)
greeting = world.recv(source=left, tag=2)
request.wait()
greetings = world.gather(greeting)
if world.rank == 0:
    print(list(numbers), greetings)
