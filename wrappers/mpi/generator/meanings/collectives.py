"""Collectives, and making and freeing communicators."""

from functools import partial
from typing import Dict, Tuple

from .meaning import Meaning


def begin_as(kind: str, blocking: bool, comm: str = "*ut_mpi_comm(comm)") -> str:
    arguments = f"&call, {comm}, {str(blocking).lower()}"
    return f"struct ut_collective collective = ut_mpi_{kind}_begin({arguments});"


def traffic(function: str, *arguments: str) -> str:
    bytes_moved = f"ut_collective_bytes_{function}(&collective.comm, {', '.join(arguments)})"
    return f"ut_mpi_has_bytes(&collective, result) ? {bytes_moved} : UT_NO_BYTES"


def parameters_and_traffic() -> Dict[str, Tuple[str, str]]:
    send_in_place = "ut_ref_is_in_place(UT_REF(send))"
    recv_in_place = "ut_ref_is_in_place(UT_REF(recv))"
    block = "UT_ALIKE(count, type)"
    send, send_v = "UT_ALIKE(scount, stype)", "UT_VARIED(scount, stype)"
    recv, recv_v = "UT_ALIKE(rcount, rtype)", "UT_VARIED(rcount, rtype)"
    send_w, recv_w = "UT_MIXED(scount, stype)", "UT_MIXED(rcount, rtype)"
    plain, reducing = "send scount stype recv rcount rtype", "send _ count type _"
    scatter_v = "_ scount _ stype recv rcount rtype"
    gather_v = "send scount stype _ rcount _ rtype"
    exchange_v = "send scount _ stype _ rcount _ rtype"
    return {
        "Barrier": ("", "UT_NO_BYTES"),
        "Bcast": ("_ count type root", traffic("from_root", "root", "false", block, block)),
        "Scatter": (f"{plain} root", traffic("from_root", "root", recv_in_place, recv, send)),
        "Scatterv": (
            f"{scatter_v} root",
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
        "Alltoallw": (exchange_v, traffic("exchange", send_in_place, send_w, recv_w)),
        "Reduce_scatter": (
            reducing,
            traffic("reduce_scatter", send_in_place, "UT_VARIED(count, type)"),
        ),
        "Reduce_scatter_block": (reducing, traffic("reduce_scatter", send_in_place, block)),
        "Scan": (reducing, traffic("scan", f"!{send_in_place}", block)),
        "Exscan": (reducing, traffic("scan", "false", block)),
    }


def collectives() -> Dict[str, Meaning]:
    begin = partial(begin_as, "collective")
    table = {}
    for name, (parameters, bytes_moved) in parameters_and_traffic().items():
        what = f"result, &collective, UT_OP_{name.upper()}, {bytes_moved}"
        table[name] = Meaning(
            f"{parameters} comm", begin(True), f"ut_mpi_collective_end(&call, {what}, UT_NO_REF);"
        )
        table["I" + name.lower()] = Meaning(
            f"{parameters} comm request",
            begin(False),
            f"ut_mpi_collective_end(&call, {what}, UT_REF(request));",
        )
        table[name + "_init"] = Meaning(
            f"{parameters} comm _ request",
            "struct ut_collective collective = { .comm = *ut_mpi_comm(comm) };"
            "collective.traced = collective.comm.id != 0;",
            f"ut_mpi_collective_prepared({what}, UT_REF(request));",
        )
    return table


def neighbourhood_collectives() -> Dict[str, Meaning]:
    plain, varied = "_ scount stype _ rcount rtype", "_ scount _ stype _ rcount _ rtype"
    layouts = {
        "allgather": (plain, "ALIKE", "ALIKE"),
        "allgatherv": ("_ scount stype _ rcount _ rtype", "ALIKE", "VARIED"),
        "alltoall": (plain, "ALIKE", "ALIKE"),
        "alltoallv": (varied, "VARIED", "VARIED"),
        "alltoallw": (varied, "MIXED", "MIXED"),
    }
    forms = {
        "Neighbor_{}": ("BLOCKING", "comm", "UT_NO_REF"),
        "Ineighbor_{}": ("NON_BLOCKING", "comm request", "UT_REF(request)"),
        "Neighbor_{}_init": ("PERSISTENT", "comm _ request", "UT_REF(request)"),
    }
    return {
        pattern.format(name): Meaning(
            f"{parameters} {last_parameters}",
            "struct ut_neighbour_call exchange = ut_mpi_neighbours_begin("
            f"&call, UT_{form}, comm, &UT_{sent}(scount, stype), &UT_{received}(rcount, rtype));",
            f"ut_mpi_neighbours_end(&call, result, &exchange, {variable});",
        )
        for name, (parameters, sent, received) in layouts.items()
        for pattern, (form, last_parameters, variable) in forms.items()
    }


def communicators() -> Dict[str, Meaning]:
    begin = partial(begin_as, "handle_call")
    copied = "ut_mpi_comm_copied(&call, result, &collective, UT_REF(made), {});"
    founded = "ut_mpi_comm_founded(&call, result, &collective, {}, UT_REF(made));"
    from_groups = "ut_mpi_comm_from_groups(&call, result, UT_REF(tag), tag_length, UT_REF(made));"
    freeing = "MPI_Comm comm = ut_ref_comm(UT_REF(freed), 0);"
    disconnecting = "ut_mpi_comm_disconnecting(&call, comm);"
    freed = "ut_mpi_comm_freed(&call, result, &collective, comm);"
    at_once, later = copied.format("UT_NO_REF"), copied.format("UT_REF(request)")
    table = {
        "Comm_dup": Meaning("comm made", begin(True), at_once),
        "Comm_dup_with_info": Meaning("comm _ made", begin(True), at_once),
        "Comm_idup": Meaning("comm made request", begin(False), later),
        "Comm_idup_with_info": Meaning("comm _ made request", begin(False), later),
        "Comm_create_group": Meaning(
            "comm _ tag made",
            begin(True, "ut_mpi_untallied(*ut_mpi_comm(comm))"),
            founded.format("collective.comm.id, tag"),
        ),
        # The two sides have different parents, and only their leaders need agree on a tag.
        "Intercomm_create": Meaning("comm _ _ _ _ made", begin(True), founded.format("0, 0")),
        "Comm_create_from_group": Meaning("_ tag _ _ made", after=from_groups),
        "Intercomm_create_from_groups": Meaning("_ _ _ _ tag _ _ made", after=from_groups),
        "Comm_free": Meaning("freed", freeing + begin(True), freed),
        "Comm_disconnect": Meaning("freed", freeing + disconnecting + begin(True), freed),
        "Comm_set_name": Meaning("comm _", after="ut_mpi_comm_named(result, comm);"),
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
        after = "ut_mpi_comm_derived(&call, result, &collective, UT_REF(made));"
        grid = "ut_mpi_comm_has_grid(result, UT_REF(made));" * name.startswith("Cart")
        table[name] = Meaning(f"comm {'_ ' * count}made", begin(True), after + grid)
    return table


def meanings() -> Dict[str, Meaning]:
    return {**collectives(), **neighbourhood_collectives(), **communicators()}
