"""What MPI's calls mean: the C that runs before and after each real call.

Parameters are named by position, since headers differ in their names. `call` is the
wrapper's ut_call, and `result` what MPI returned.
"""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Dict


@dataclass(frozen=True)
class Meaning:
    parameters: str = ""
    before: str = ""
    after: str = ""
    is_poll: bool = False


# The tool interface, the clock, address arithmetic and handle conversion are not wrapped.
NOT_WRAPPED = "T_* Wtime Wtick Aint_* *_c2f *_f2c *_c2f08 *_f082c *_f2f08 *_f082f"
WRITTEN_BY_HAND = "Init Init_thread Finalize"

# These move no data and never wait, and polling loops are full of them.
QUERIES = """Iprobe Request_get_status Parrived Test_cancelled Get_count* Get_elements* Comm_rank
    Comm_size Comm_remote_size Comm_test_inter Comm_get_attr Attr_get Type_size* Type_get_*
    Initialized Finalized Query_thread Is_thread_main Cart_rank Cart_coords Cart_shift"""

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
    "FILE_IO": "file_read* file_write* file_iread* file_iwrite*",
    "FILE_IO_METADATA": "file_open file_close file_delete file_seek*",
    "ALLOCATE": "alloc_mem",
    "DEALLOCATE": "free_mem",
}


def matches(name: str, patterns: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns.split())


def role_of(name: str) -> str:
    blocking = name[1:].lower() if name.startswith("I") else name.lower()
    return next((r for r, names in ROLES.items() if matches(blocking, names)), "FUNCTION")


def point_to_point() -> Dict[str, Meaning]:
    message = "buffer count type peer tag comm"
    sending = "struct ut_request send = ut_mpi_sending(&call, {}, count, type, peer, tag, comm);"
    sent = "ut_mpi_sent(&call, result, &send, {});"
    status = "MPI_Status spare; status = ut_mpi_status(status, &spare);"
    on_comm = "uint32_t comm_id = ut_mpi_comm(comm)->id;"
    on_message = "uint32_t comm_id = ut_mpi_comm_of_message(message);"
    received = "ut_mpi_received(&call, result, comm_id, status);"
    posted = "ut_mpi_receive_posted(&call, result, comm_id, {}, request);"
    prepared = "ut_mpi_prepared(result, UT_REQUEST_{}, count, type, peer, tag, comm, request);"
    matched = "ut_mpi_matched(&call, result == MPI_SUCCESS{}, comm, message);"
    both_before = sending.format("true") + status + on_comm
    both_after = sent.format("NULL") + received

    meanings = {
        "Recv": Meaning(f"{message} status", status + on_comm, received),
        "Irecv": Meaning(f"{message} request", on_comm, posted.format("peer != MPI_PROC_NULL")),
        "Recv_init": Meaning(f"{message} request", after=prepared.format("RECV")),
        "Sendrecv": Meaning(
            "buffer count type peer tag _ _ _ _ _ comm status", both_before, both_after
        ),
        "Sendrecv_replace": Meaning(
            "buffer count type peer tag _ _ comm status", both_before, both_after
        ),
        "Mprobe": Meaning("_ _ comm message _", after=matched.format("")),
        "Improbe": Meaning(
            "_ _ comm flag message _", after=matched.format(" && *flag"), is_poll=True
        ),
        "Mrecv": Meaning("_ _ _ message status", status + on_message, received),
        "Imrecv": Meaning(
            "_ _ _ message request",
            on_message + "bool has_peer = message && *message != MPI_MESSAGE_NO_PROC;",
            posted.format("has_peer"),
        ),
    }
    for mode in ("Send", "Bsend", "Ssend", "Rsend"):
        meanings[mode] = Meaning(message, sending.format("true"), sent.format("NULL"))
        meanings["I" + mode.lower()] = Meaning(
            f"{message} request", sending.format("false"), sent.format("request")
        )
        meanings[mode + "_init"] = Meaning(f"{message} request", after=prepared.format("SEND"))
    return meanings


KEEP_IF_FLAG = "if (result == MPI_SUCCESS && *flag) ut_call_keep(&call);"


def completions() -> Dict[str, Meaning]:
    def watch(count: str, statuses: str) -> str:
        begin = f"ut_watch_begin(&watch, {count}, requests, UT_{statuses}"
        if statuses == "NO_STATUS":
            return f"UT_WATCH(watch); {begin}, NULL);"
        return f"UT_WATCH(watch); status = {begin}, status);"

    def completed(which: str, arguments: str) -> str:
        return f"ut_mpi_completed_{which}(&call, result, &watch, {arguments});"

    single = watch("1", "ONE_STATUS")
    one = watch("count", "ONE_STATUS")
    each = watch("count", "STATUS_EACH")
    some = "count requests done indices status"
    started = "ut_mpi_started(&call, result, watch.count, watch.before, requests);"
    return {
        "Wait": Meaning("requests status", single, completed("any", "NULL, NULL")),
        "Test": Meaning("requests flag status", single, completed("any", "flag, NULL"), True),
        "Waitany": Meaning("count requests index status", one, completed("any", "NULL, index")),
        "Testany": Meaning(
            "count requests index flag status", one, completed("any", "flag, index"), True
        ),
        "Waitall": Meaning("count requests status", each, completed("all", "NULL")),
        "Testall": Meaning("count requests flag status", each, completed("all", "flag"), True),
        "Waitsome": Meaning(some, each, completed("some", "done, indices")),
        "Testsome": Meaning(some, each, completed("some", "done, indices"), True),
        "Start": Meaning("requests", watch("1", "NO_STATUS"), started),
        "Startall": Meaning("count requests", watch("count", "NO_STATUS"), started),
        "Request_free": Meaning(
            "requests",
            watch("1", "NO_STATUS")
            + "MPI_Status outcome; bool is_done = ut_mpi_freeing_request(&watch, &outcome);",
            "ut_mpi_request_freed(&call, result, &watch, is_done ? &outcome : NULL);",
        ),
        "Cancel": Meaning("request", "ut_mpi_cancelling(request);"),
        "Win_test": Meaning("_ flag", after=KEEP_IF_FLAG, is_poll=True),
    }


def begin_collective(blocking: bool, comm: str = "*ut_mpi_comm(comm)") -> str:
    arguments = f"&call, {comm}, {str(blocking).lower()}"
    return f"struct ut_collective collective = ut_mpi_collective_begin({arguments});"


def collectives() -> Dict[str, Meaning]:
    def traffic(function: str, *arguments: str) -> str:
        return f"ut_traffic_{function}(&collective.comm, {', '.join(arguments)})"

    send_in_place, recv_in_place = "send == MPI_IN_PLACE", "recv == MPI_IN_PLACE"
    block = "UT_ALIKE(count, type)"
    send, send_v = "UT_ALIKE(scount, stype)", "UT_VARIED(scount, stype)"
    recv, recv_v = "UT_ALIKE(rcount, rtype)", "UT_VARIED(rcount, rtype)"
    plain, reducing = "send scount stype recv rcount rtype", "send recv count type _"
    gather_v = "send scount stype recv rcount _ rtype"
    exchange_v = "send scount _ stype recv rcount _ rtype"

    table = {
        "Barrier": ("", "UT_NO_TRAFFIC"),
        "Bcast": ("_ count type root", traffic("from_root", "root", "false", block, block)),
        "Scatter": (f"{plain} root", traffic("from_root", "root", recv_in_place, recv, send)),
        "Scatterv": (
            "send scount _ stype recv rcount rtype root",
            traffic("from_root", "root", recv_in_place, recv, send_v),
        ),
        "Gather": (f"{plain} root", traffic("to_root", "root", send_in_place, send, recv)),
        "Gatherv": (f"{gather_v} root", traffic("to_root", "root", send_in_place, send, recv_v)),
        "Reduce": (f"{reducing} root", traffic("to_root", "root", send_in_place, block, block)),
        "Allgather": (plain, traffic("gather_all", send_in_place, send, recv)),
        "Allgatherv": (gather_v, traffic("gather_all", send_in_place, send, recv_v)),
        "Allreduce": (reducing, traffic("gather_all", send_in_place, block, block)),
        "Alltoall": (plain, traffic("exchange", send_in_place, send, recv)),
        "Alltoallv": (exchange_v, traffic("exchange", send_in_place, send_v, recv_v)),
        "Alltoallw": (
            exchange_v,
            traffic(
                "exchange", send_in_place, "UT_MIXED(scount, stype)", "UT_MIXED(rcount, rtype)"
            ),
        ),
        "Reduce_scatter": (
            reducing,
            traffic("reduce_scatter", send_in_place, "UT_VARIED(count, type)"),
        ),
        "Reduce_scatter_block": (reducing, traffic("reduce_scatter", send_in_place, block)),
        "Scan": (reducing, traffic("scan", "send != MPI_IN_PLACE", block)),
        "Exscan": (reducing, traffic("scan", "false", block)),
    }
    meanings = {}
    for name, (parameters, bytes_moved) in table.items():
        if bytes_moved != "UT_NO_TRAFFIC":
            bytes_moved = f"ut_mpi_has_traffic(&collective, result) ? {bytes_moved} : UT_NO_TRAFFIC"
        end = f"ut_mpi_collective_end(&call, result, &collective, UT_OP_{name.upper()}, "
        end += f"{bytes_moved}, "
        meanings[name] = Meaning(f"{parameters} comm", begin_collective(True), end + "NULL);")
        meanings["I" + name.lower()] = Meaning(
            f"{parameters} comm request", begin_collective(False), end + "request);"
        )
    return meanings


def communicators() -> Dict[str, Meaning]:
    begin = begin_collective(True)
    copied = "ut_mpi_comm_copied(&call, result, &collective, made, {});"
    founded = "ut_mpi_comm_founded(&call, result, &collective, {}, made);"
    freeing = Meaning(
        "freed",
        "MPI_Comm comm = freed ? *freed : MPI_COMM_NULL;"
        + begin_collective(True, "ut_mpi_comm_forget(comm)"),
        "ut_mpi_comm_freed(&call, result, &collective, comm);",
    )
    meanings = {
        "Comm_dup": Meaning("comm made", begin, copied.format("NULL")),
        "Comm_dup_with_info": Meaning("comm _ made", begin, copied.format("NULL")),
        "Comm_idup": Meaning(
            "comm made request", begin_collective(False), copied.format("request")
        ),
        "Comm_idup_with_info": Meaning(
            "comm _ made request", begin_collective(False), copied.format("request")
        ),
        "Comm_create_group": Meaning(
            "comm _ tag made", begin, founded.format("collective.comm.id, tag")
        ),
        # The two sides have different parents, and only their leaders need agree on a tag.
        "Intercomm_create": Meaning("comm _ _ _ _ made", begin, founded.format("0, 0")),
        "Comm_free": freeing,
        "Comm_disconnect": freeing,
        "Comm_set_name": Meaning("comm name", after="ut_mpi_comm_named(result, comm, name);"),
    }
    other_parameters = {
        "Comm_create": 1,
        "Comm_split": 2,
        "Comm_split_type": 3,
        "Cart_create": 4,
        "Cart_sub": 1,
        "Graph_create": 4,
        "Dist_graph_create": 7,
        "Dist_graph_create_adjacent": 8,
        "Intercomm_merge": 1,
    }
    for name, count in other_parameters.items():
        meanings[name] = Meaning(
            f"comm {'_ ' * count}made",
            begin,
            "ut_mpi_comm_derived(&call, result, &collective, made);",
        )
    return meanings


MEANINGS = {**point_to_point(), **completions(), **collectives(), **communicators()}
