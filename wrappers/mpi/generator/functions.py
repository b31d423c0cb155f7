"""The functions to wrap: each prototype with its meaning, its role and its parameters' names."""

from fnmatch import fnmatchcase
from typing import List, NamedTuple, Set

from meanings import MEANINGS, Meaning
from prototypes import Prototype, find_prototypes

# These move no data and never wait, and polling loops are full of them.
QUERIES = """Iprobe Request_get_status Parrived Test_cancelled Get_count* Get_elements* Comm_rank
    Comm_size Comm_remote_size Comm_test_inter Comm_get_attr Attr_get Type_size* Type_get_*
    Initialized Finalized Query_thread Is_thread_main Cart_rank Cart_coords Cart_shift"""

# These are called most, and get the core's fast path inline. For all, it would double the library.
HOT = "Send Recv Isend Irecv Wait Waitall Allreduce Test Testany Testall Testsome Iprobe Improbe"

# The first match holds. Names are in lower case, and a non-blocking form has lost its "i".
ROLES = {
    "POINT2POINT": "send* [bsr]send* recv* mrecv* probe mprobe",
    "BARRIER": "barrier*",
    "COLL_ONE2ALL": "bcast* scatter*",
    "COLL_ALL2ALL": "allgather* allreduce* alltoall* reduce_scatter* neighbor_*",
    "COLL_ALL2ONE": "gather* reduce reduce_c reduce_init*",
    "COLL_OTHER": "scan* exscan*",
    "RMA": "put put_c get get_c rput* rget rget_c",
    "ATOMIC": "*accumulate* fetch_and_op compare_and_swap",
    "FILE_IO": "file_read* file_write* file_iread* file_iwrite* file_sync",
    "FILE_IO_METADATA": "file_open file_close file_delete file_seek*",
    "ALLOCATE": "alloc_mem win_allocate*",
    "DEALLOCATE": "free_mem",
}


def matches(name: str, patterns: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns.split())


class Function(NamedTuple):
    prototype: Prototype
    meaning: Meaning
    names: List[str]  # of the parameters; "" for one that the meaning does not use

    @property
    def name(self) -> str:
        return self.prototype.name

    def descriptor(self) -> str:
        blocking = self.name[1:] if self.name.startswith("I") else self.name
        role = next(
            (r for r, names in ROLES.items() if matches(blocking.lower(), names)), "FUNCTION"
        )
        return f'{{ "MPI_{self.name}", UT_REGION_CLASS(UT_PARADIGM_MPI, UT_ROLE_{role}), 0 }}'

    @property
    def is_hot(self) -> bool:
        return matches(self.name, HOT)

    def opening(self) -> str:
        is_hot, is_poll = self.is_hot, self.meaning.is_poll
        if self.meaning.is_lifecycle:
            return "UT_LIFECYCLE_CALL(call, &function);"
        if is_hot and is_poll:
            return "UT_HOT_POLL(call, &function);"
        macro = "UT_HOT_CALL" if is_hot else "UT_CALL"
        return f"{macro}(call, &function, {'UT_AS_POLL' if is_poll else 'UT_ALWAYS'});"

    def closing(self) -> str:
        meaning = self.meaning
        if meaning.is_lifecycle:
            return meaning.after
        if self.is_hot and meaning.is_poll:
            return f"if (ut_poll_returned(&call, {meaning.is_empty})) {{ {meaning.after} }}"
        return f"ut_call_returned(&call); {meaning.after}"

    def body(self, real_call: str) -> str:
        """The statements that record the call, which leaves its outcome in `result`."""
        meaning = self.meaning
        lines = [
            meaning.first,
            self.opening(),
            meaning.before,
            real_call,
            self.closing(),
        ]
        return "\n    ".join(line for line in lines if line)


def meaning_of(prototype: Prototype) -> Meaning:
    """MPI 4's forms with large counts, whose names end in _c, mean what the plain ones do."""
    name, parameters = prototype.name, prototype.parameters
    plain_name = name[:-2] if name.endswith("_c") else name
    meaning = MEANINGS.get(plain_name, Meaning(is_poll=matches(name, QUERIES)))
    if meaning.parameters or not parameters:
        return meaning
    names = [f"callback{i}" if p.is_callback else "_" for i, p in enumerate(parameters)]
    before = "".join(f"UT_USE_TRAMPOLINE(&call, {name});" for name in names if name != "_")
    if parameters[-1].before == "MPI_Request *":
        names[-1] = "request"
        meaning = meaning._replace(after="ut_mpi_other_request(result, UT_REF(request));")
    return meaning._replace(parameters=" ".join(names), before=meaning.before + before)


def describe(prototype: Prototype) -> Function:
    meaning = meaning_of(prototype)
    names = meaning.parameters.split() or ["_"] * len(prototype.parameters)
    if len(names) != len(prototype.parameters):
        raise ValueError(
            f"MPI_{prototype.name} does not have the parameters '{meaning.parameters}'"
        )
    return Function(prototype, meaning, ["" if name == "_" else name for name in names])


def find_functions(header: str, names: Set[str]) -> List[Function]:
    prototypes = [p for p in find_prototypes(header) if p.name in names]
    if not prototypes:
        raise ValueError("mpi.h declares no PMPI functions")
    return [describe(prototype) for prototype in prototypes]
