"""Messages and requests."""

from typing import Dict

from .meaning import READABLE_STATUS, Meaning


def messages() -> Dict[str, Meaning]:
    message = "_ count type peer tag comm"
    sending = "struct ut_request send = ut_mpi_sending(&call, {}, count, type, peer, tag, comm);"
    sent = "ut_mpi_sent(&call, result, &send, {});"
    on_comm = "uint32_t comm_id = ut_mpi_comm(comm)->id;"
    on_message = "uint32_t comm_id = ut_mpi_comm_of_message(UT_REF(message));"
    received_as = "ut_mpi_received(&call, result, comm_id, {}, UT_REF(status));"
    received = received_as.format("source, wanted_tag")
    posted = "ut_mpi_receive_posted(&call, result, comm_id, {}, UT_REF(request));"
    prepared = (
        "ut_mpi_prepared(result, UT_REQUEST_{}, count, type, peer, tag, comm, UT_REF(request));"
    )
    matched = "ut_mpi_matched(&call, result == MPI_SUCCESS{}, comm, UT_REF(message));"
    receiving = on_comm + "ut_mpi_receiving(&call, comm_id, source, wanted_tag);"
    both_before = sending.format("true") + READABLE_STATUS + receiving
    both_after = sent.format("UT_NO_REF") + received
    exchanged = (
        "ut_mpi_exchange_posted(&call, result, &send, {}, source, wanted_tag, comm,"
        " UT_REF(request));"
    )

    table = {
        "Recv": Meaning(
            "_ _ _ source wanted_tag comm status", READABLE_STATUS + receiving, received
        ),
        "Irecv": Meaning(
            "_ _ _ peer tag comm request",
            on_comm,
            posted.format("peer != MPI_PROC_NULL, ut_mpi_wanted(peer, tag)"),
        ),
        "Recv_init": Meaning(f"{message} request", after=prepared.format("RECV")),
        "Sendrecv": Meaning(
            "_ count type peer tag _ _ _ source wanted_tag comm status", both_before, both_after
        ),
        "Sendrecv_replace": Meaning(
            "_ count type peer tag source wanted_tag comm status", both_before, both_after
        ),
        "Isendrecv": Meaning(
            "_ count type peer tag _ rcount rtype source wanted_tag comm request",
            sending.format("false"),
            exchanged.format("rcount, rtype"),
        ),
        "Isendrecv_replace": Meaning(
            "_ count type peer tag source wanted_tag comm request",
            sending.format("false"),
            exchanged.format("count, type"),
        ),
        "Probe": Meaning("source wanted_tag comm _", receiving),
        "Mprobe": Meaning("source wanted_tag comm message _", receiving, matched.format("")),
        "Improbe": Meaning(
            "_ _ comm flag message _",
            after=matched.format(" && *flag"),
            is_poll=True,
            is_empty="ut_mpi_poll_is_empty(result, flag)",
        ),
        "Mrecv": Meaning(
            "_ _ _ message status",
            READABLE_STATUS + on_message,
            received_as.format("MPI_ANY_SOURCE, MPI_ANY_TAG"),
        ),
        "Imrecv": Meaning(
            "_ _ _ message request",
            on_message
            + "bool has_peer = ut_ref_message(UT_REF(message), 0) != MPI_MESSAGE_NO_PROC;",
            posted.format("has_peer, ut_mpi_wanted(MPI_ANY_SOURCE, MPI_ANY_TAG)"),
        ),
    }
    for mode in ("Send", "Bsend", "Ssend", "Rsend"):
        table[mode] = Meaning(message, sending.format("true"), sent.format("UT_NO_REF"))
        table["I" + mode.lower()] = Meaning(
            f"{message} request", sending.format("false"), sent.format("UT_REF(request)")
        )
        table[mode + "_init"] = Meaning(f"{message} request", after=prepared.format("SEND"))
    return table


def partitioned() -> Dict[str, Meaning]:
    parameters = "_ partitions count type peer tag comm _ request"
    prepared = (
        "ut_mpi_partitions_prepared(result, UT_REQUEST_{}, partitions, count, type, peer, tag,"
        " comm, UT_REF(request));"
    )
    ready = "ut_mpi_partitions_ready(&call, handle, {});"
    return {
        "Psend_init": Meaning(parameters, after=prepared.format("SEND")),
        "Precv_init": Meaning(parameters, after=prepared.format("RECV")),
        "Pready": Meaning("_ handle", ready.format("1")),
        "Pready_range": Meaning("first last handle", ready.format("last - first + 1")),
        "Pready_list": Meaning("count _ handle", ready.format("count")),
    }


def watch(count: str, statuses: str) -> str:
    begin = f"UT_WATCH(watch, {count}, UT_REF(requests), UT_{statuses}"
    if statuses == "NO_STATUS":
        return f"{begin}, NULL);"
    return f"{begin}, status); status = watch.statuses.address;"


def completed(which: str, arguments: str) -> str:
    return f"ut_mpi_completed_{which}(&call, result, UT_WATCHED(watch), {arguments});"


def test(parameters: str, before: str, which: str, arguments: str) -> Meaning:
    ended = arguments.split(",")[0]
    after = f"if (!ut_mpi_test_was_idle(&call, result, {ended})) {completed(which, arguments)}"
    return Meaning(parameters, before, after, True, f"ut_mpi_poll_is_empty(result, {ended})")


def completions() -> Dict[str, Meaning]:
    single = watch("1", "ONE_STATUS")
    one = watch("count", "ONE_STATUS")
    each = watch("count", "STATUS_EACH")
    some = "count requests done indices status"
    started = "ut_mpi_started(&call, result, UT_WATCHED(watch));"
    waiting = "ut_mpi_waiting(&call, UT_WATCHED(watch));"
    return {
        "Wait": Meaning("requests status", single + waiting, completed("any", "NULL, NULL")),
        "Test": test("requests flag status", single, "any", "flag, NULL"),
        "Waitany": Meaning(
            "count requests index status", one + waiting, completed("any", "NULL, index")
        ),
        "Testany": test("count requests index flag status", one, "any", "flag, index"),
        "Waitall": Meaning("count requests status", each + waiting, completed("all", "NULL")),
        "Testall": test("count requests flag status", each, "all", "flag"),
        "Waitsome": Meaning(some, each + waiting, completed("some", "done, indices")),
        "Testsome": test(some, each, "some", "done, indices"),
        "Start": Meaning("requests", watch("1", "NO_STATUS"), started),
        "Startall": Meaning("count requests", watch("count", "NO_STATUS"), started),
        "Request_free": Meaning(
            "requests",
            watch("1", "NO_STATUS") + "ut_mpi_freeing_request(&call, UT_WATCHED(watch));",
            "ut_freed_receives_test(&call);",
        ),
        "Cancel": Meaning("request", "ut_mpi_cancelling(UT_REF(request));"),
    }


def meanings() -> Dict[str, Meaning]:
    return {**messages(), **partitioned(), **completions()}
