"""An MPI program as a list of calls for each rank, which can be written in C or in any of the three
Fortran bindings, and which knows what it should record.

Arguments are written as in C: `&req[3]`, `req[3]`, and `req+3` for an array from there on.
"""

import re
from collections import Counter, defaultdict, namedtuple

ROOM = 60_000
Size = namedtuple("Size", "kind value")  # an MPI_Aint or MPI_Offset
Text = namedtuple("Text", "value")
Call = namedtuple("Call", "function arguments until")

C_PROGRAM = """\
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>

int outbox[{room}], inbox[{room}], exposed[64], attached[{room}], rank;
MPI_Request req[2000];
MPI_Comm comm[500];
MPI_Group group[500];
MPI_Datatype types[100];
MPI_Aint address[1];
MPI_Win win;
MPI_File file;
void *base;
pthread_t threads[100];
#define LOCALS int flag, which, done, indices[2000]; MPI_Status status, statuses[2000]; \\
    MPI_Message message
{functions}
int main(int argc, char **argv)
{{
    void *(*const parts[])(void *) = {{ {parts} }};
    long long sum = 0;
    char name[32];
    int provided;

    MPI_Init_thread(&argc, &argv, {level}, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < {room}; i++)
        outbox[i] = 1 + 100 * rank + i % 97;
    parts[rank](NULL);
    MPI_Finalize();
    for (int i = 0; i < {room}; i++)
        sum += (long long)inbox[i] * (i % 1000 + 1);
    sprintf(name, "result-%d", rank);
    fprintf(fopen(name, "w"), "%lld\\n", sum);
}}
"""

FORTRAN_PROGRAM = """\
program script
    use, intrinsic :: iso_c_binding
    {use}
    implicit none
    {include}
    integer, asynchronous :: outbox(0:{room}-1), inbox(0:{room}-1), exposed(0:63)
    integer :: attached(0:{room}-1), rank, which, done, indices(0:1999), provided, ierror, i
    {Request} :: req(0:1999)
    {Comm} :: comm(0:499)
    {Group} :: group(0:499)
    {Datatype} :: types(0:99)
    {Win} :: win
    {File} :: file
    {Message} :: message
    {statuses}
    integer(MPI_ADDRESS_KIND) :: address(0:0)
    type(c_ptr) :: base
    logical :: flag
    character(32) :: name

    call MPI_Init_thread({level}, provided, ierror)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
    outbox = [(1 + 100 * rank + mod(i, 97), i = 0, {room} - 1)]
    inbox = 0
    exposed = 0
    select case (rank)
{cases}
    end select
    call MPI_Finalize(ierror)
    write (name, '("result-", i0)') rank
    open (10, file=name)
    write (10, '(i0)') sum([(int(inbox(i), 8) * (mod(i, 1000) + 1), i = 0, {room} - 1)])
end program
"""


def in_c(argument):
    if isinstance(argument, list):
        kind = {str: "MPI_Datatype", Size: "MPI_Aint"}.get(type(argument[0]), "int")
        return f"({kind}[]){{ {', '.join(map(in_c, argument))} }}"
    if isinstance(argument, Text):
        return f'"{argument.value}"'
    if isinstance(argument, Size):
        return str(argument.value)
    return str(int(argument) if isinstance(argument, bool) else argument)


def in_fortran(argument):
    if isinstance(argument, list):
        return f"[{', '.join(map(in_fortran, argument))}]"
    if isinstance(argument, Text):
        return f"'{argument.value}   '"
    if isinstance(argument, Size):
        return f"int({argument.value}, MPI_{argument.kind}_KIND)"
    if isinstance(argument, bool):
        return f".{str(argument).lower()}."
    text = re.sub(r"\[(\d+)\]", r"(\1)", str(argument).replace("&&", ".and.").lstrip("&"))
    text = re.sub(r"\+(\d+)$", r"(\1:)", text)
    return {"MPI_INT": "MPI_INTEGER", "MPI_DOUBLE": "MPI_DOUBLE_PRECISION"}.get(text, text)


class Script:
    def __init__(self, ranks):
        self.ranks = ranks
        self.calls = defaultdict(list)  # by (rank, thread)
        self.expected = defaultdict(Counter)  # by (rank, thread, function)
        self.looped = set()  # functions whose visits depend on timing
        self.messages = []  # (sender, receiver, tag, bytes)
        for rank in range(ranks):
            for function in ("Init_thread", "Comm_rank", "Finalize"):
                self.expected[rank, 0, f"MPI_{function}"]["visits"] += 1

    def call(self, place, function, *arguments, until=None, **bytes_moved):
        """Adds a call at a (rank, thread), to be repeated `until` a condition holds."""
        function = function if function.startswith("pthread") else f"MPI_{function}"
        self.calls[place].append(Call(function, arguments, until))
        moved = {f"bytes_{way}": count for way, count in bytes_moved.items()}
        self.expected[(*place, function)].update(visits=1, **moved)
        if until:
            self.looped.add(function)

    def level(self):
        return "MPI_THREAD_MULTIPLE" if any(t for _, t in self.calls) else "MPI_THREAD_SINGLE"

    def c(self):
        functions = ""
        for rank, thread in sorted(self.calls, reverse=True):
            functions += f"\nvoid *part_{rank}_{thread}(void *unused)\n{{\n    LOCALS;\n"
            for function, arguments, until in self.calls[rank, thread]:
                line = f"{function}({', '.join(map(in_c, arguments))});"
                functions += f"    do {line} while (!({until}));\n" if until else f"    {line}\n"
            functions += "    return NULL;\n}\n"
        parts = ", ".join(f"part_{rank}_0" for rank in range(self.ranks))
        return C_PROGRAM.format(room=ROOM, functions=functions, parts=parts, level=self.level())

    def fortran(self, binding):
        """With mpi_f08, every other call leaves the error argument out."""
        is_f08, cases = binding == "mpi_f08", ""
        for rank in range(self.ranks):
            cases += f"    case ({rank})\n"
            for number, (function, arguments, until) in enumerate(self.calls[rank, 0]):
                has_error = function != "MPI_Pcontrol" and not (is_f08 and number % 2)
                words = [*map(in_fortran, arguments), *["ierror"] * has_error]
                line = f"call {function}({', '.join(words)})"
                if has_error:
                    line = f"ierror = -1; {line}; if (ierror /= 0) error stop {number}"
                if until:
                    line = f"do; {line}; if ({in_fortran(until)}) exit; end do"
                cases += f"        {line}\n"
        kinds = "Request Comm Group Datatype Win File Message".split()
        return FORTRAN_PROGRAM.format(
            room=ROOM,
            cases=cases,
            level=self.level(),
            use="" if binding == "mpif.h" else f"use {binding}",
            include="include 'mpif.h'" if binding == "mpif.h" else "",
            statuses="type(MPI_Status) :: status, statuses(2000)"
            if is_f08
            else "integer :: status(MPI_STATUS_SIZE), statuses(MPI_STATUS_SIZE, 2000)",
            **{kind: f"type(MPI_{kind})" if is_f08 else "integer" for kind in kinds},
        )

    def build(self, user, language, *flags):
        """Makes ./a.out."""
        if language == "c":
            (user.directory / "script.c").write_text(self.c())
            user.run("mpicc", "-w", "-pthread", "script.c", *flags)
        else:
            (user.directory / "script.f90").write_text(self.fortran(language))
            lenient = ["-w", "-ffree-line-length-none", "-fallow-argument-mismatch"]
            user.run("mpifort", *lenient, "script.f90", *flags)

    def results(self, user):
        files = [user.directory / f"result-{rank}" for rank in range(self.ranks)]
        sums = [int(file.read_text()) for file in files]
        for file in files:
            file.unlink()
        return sums

    def check(self, user):
        """Compares the profile and the archive of the one run with what is expected."""
        archive, profiled = user.archive(), {}
        keys = "visits bytes_sent bytes_received bytes_read bytes_written".split()
        for rank, thread in archive.locations:
            report = user.report("--flat", "--rank", str(rank), "--thread", str(thread))
            for row in (path for path in report["paths"] if not path.get("frame")):
                if row["name"].startswith(("MPI_", "pthread_create", "pthread_join")):
                    profiled[rank, thread, row["name"]] = Counter({k: row.get(k, 0) for k in keys})
        assert profiled.keys() == self.expected.keys()
        traffic = dict(zip(keys[1:], [*archive.traffic(), *archive.file_traffic()]))
        for place, expected in self.expected.items():
            traced = Counter({key: moved[place] for key, moved in traffic.items()})
            traced["visits"] = archive.visits[place]
            if place[2] in self.looped:
                assert profiled[place]["visits"] >= expected["visits"]
                traced["visits"] = profiled[place]["visits"] = expected["visits"]
            assert (place, +profiled[place]) == (place, +traced) == (place, +expected)
        found = [(m.sender, m.receiver, m.tag, m.size) for m in archive.messages()]
        assert sorted(found) == sorted(self.messages)
        return archive
