"""Starting, ending and steering, and the calls whose messages cannot be recorded."""

from typing import Dict

from .meaning import Meaning


def meanings() -> Dict[str, Meaning]:
    starting = Meaning(
        before="bool muted = ut_mpi_before_init();",
        after="ut_mpi_after_init(&call, result, muted);",
        is_lifecycle=True,
    )
    table = {
        "Init": starting,
        "Init_thread": starting,
        "Finalize": Meaning(
            before="bool muted = ut_mpi_before_finalize(&call);",
            after="ut_mpi_after_finalize(muted);",
            is_lifecycle=True,
        ),
        # The standard gives levels 0 and 1 these meanings; other tools use others for their own.
        "Pcontrol": Meaning(
            "level",
            first="if (level == 1) unitrace_resume();",
            after="ut_call_end(&call); if (level == 0) unitrace_pause();",
        ),
    }
    unrecorded = {
        "OTHER_JOBS": "Comm_spawn Comm_spawn_multiple Comm_connect Comm_accept Comm_join",
        "SESSIONS": "Session_init",
        "PARTITIONS": "Psend_init Precv_init",
        "ISENDRECV": "Isendrecv Isendrecv_replace",
    }
    for kind, names in unrecorded.items():
        for name in names.split():
            table[name] = Meaning(before=f"ut_mpi_cannot_record(UT_{kind});")
    return table
