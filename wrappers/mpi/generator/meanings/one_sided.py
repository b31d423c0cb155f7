"""Windows, their operations and their epochs."""

from typing import Dict

from .meaning import Meaning


def windows() -> Dict[str, Meaning]:
    def making(parameters: str, allocates: str) -> Meaning:
        return Meaning(
            parameters,
            "ut_mpi_window_collective(&call, ut_mpi_comm(comm)->id);",
            f"ut_mpi_window_made(&call, result, comm, UT_REF(made), {allocates});",
        )

    return {
        "Win_create": making("_ _ _ _ comm made", "false"),
        "Win_create_dynamic": making("_ comm made", "false"),
        "Win_allocate": making("_ _ _ comm _ made", "true"),
        "Win_allocate_shared": making("_ _ _ comm _ made", "true"),
        "Win_set_name": Meaning("window _", after="ut_mpi_window_named(result, window);"),
        "Win_free": Meaning(
            "freed",
            "struct ut_window_freeing freeing = "
            "ut_mpi_freeing_window(&call, ut_ref_window(UT_REF(freed), 0));",
            "ut_mpi_window_freed(&call, result, freeing);",
        ),
    }


def operations() -> Dict[str, Meaning]:
    def accessing(parameters: str, what: str, has_request: bool) -> Meaning:
        arguments = f"&call, window, target, UT_EVENT_RMA_{what}, {str(has_request).lower()}"
        variable = "UT_REF(request)" if has_request else "UT_NO_REF"
        return Meaning(
            f"{parameters} window" + " request" * has_request,
            f"struct ut_access access = ut_mpi_accessing({arguments});",
            f"ut_mpi_accessed(&call, result, &access, {variable});",
        )

    block, one = "ut_mpi_bytes(count, type)", "ut_mpi_bytes(1, type)"
    # With MPI_NO_OP the origin's buffer, count and type are ignored.
    fetching = "ATOMIC, UT_FETCH_AND_ACCUMULATE, operation == MPI_NO_OP ? 0 : "
    with_requests = {
        "Put": ("_ count type target _ _ _", f"PUT, 0, {block}, 0"),
        "Get": ("_ count type target _ _ _", f"GET, 0, 0, {block}"),
        "Accumulate": ("_ count type target _ _ _ _", f"ATOMIC, UT_ACCUMULATE, {block}, 0"),
        "Get_accumulate": (
            "_ count type _ rcount rtype target _ _ _ operation",
            f"{fetching}{block}, ut_mpi_bytes(rcount, rtype)",
        ),
    }
    table = {
        "Fetch_and_op": accessing("_ _ type target _ operation", f"{fetching}{one}, {one}", False),
        "Compare_and_swap": accessing(
            "_ _ _ type target _", f"ATOMIC, UT_COMPARE_AND_SWAP, 2 * {one}, {one}", False
        ),
    }
    for name, (parameters, what) in with_requests.items():
        table[name] = accessing(parameters, what, False)
        table["R" + name.lower()] = accessing(parameters, what, True)
    return table


def epochs() -> Dict[str, Meaning]:
    locking = "ut_mpi_window_locking(&call, window, {});"
    locked = "ut_mpi_succeeded(&call, result);"
    opened = "ut_mpi_epoch_opened(&call, result, window, UT_{}_EPOCH, group);"
    closed = "ut_mpi_epoch_closed(&call, result == MPI_SUCCESS{}, window, UT_{}_EPOCH);"
    table = {
        "Win_fence": Meaning(
            "_ window",
            "ut_mpi_window_collective(&call, ut_mpi_window_id(window));",
            "ut_mpi_window_fenced(&call, result, window);",
        ),
        "Win_lock": Meaning(
            "kind target _ window", locking.format("target, kind == MPI_LOCK_EXCLUSIVE"), locked
        ),
        "Win_lock_all": Meaning("_ window", locking.format("UT_ALL_TARGETS, false"), locked),
        "Win_start": Meaning("group _ window", after=opened.format("ACCESS")),
        "Win_post": Meaning("group _ window", after=opened.format("EXPOSURE")),
        "Win_complete": Meaning("window", after=closed.format("", "ACCESS")),
        "Win_wait": Meaning("window", after=closed.format("", "EXPOSURE")),
        "Win_test": Meaning(
            "window flag", after=closed.format(" && *flag", "EXPOSURE"), is_poll=True
        ),
    }
    for name in ("Win_unlock", "Win_flush", "Win_flush_local"):
        unlocks = str(name == "Win_unlock").lower()
        flushed = f"ut_mpi_window_flushed(&call, result, window, {{}}, {unlocks});"
        table[name] = Meaning("target window", after=flushed.format("target"))
        table[name + "_all"] = Meaning("window", after=flushed.format("UT_ALL_TARGETS"))
    return table


def meanings() -> Dict[str, Meaning]:
    return {**windows(), **operations(), **epochs()}
