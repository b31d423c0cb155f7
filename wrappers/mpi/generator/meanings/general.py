"""Starting, ending and steering, and the calls whose messages cannot be recorded."""

from typing import Dict

from .meaning import Meaning


def spawning(parameters: str) -> Meaning:
    return Meaning(
        parameters,
        before="bool is_root = ut_mpi_before_spawn(root, comm);",
        after="ut_mpi_after_spawn(is_root);",
    )


def meanings() -> Dict[str, Meaning]:
    starting = Meaning(
        before="bool muted = ut_mpi_before_init();",
        after="ut_mpi_after_init(&call, result, muted);",
        is_lifecycle=True,
    )
    table = {
        "Comm_spawn": spawning("_ _ _ _ root comm _ _"),
        "Comm_spawn_multiple": spawning("_ _ _ _ _ root comm _ _"),
        "Init": starting,
        "Init_thread": starting,
        "Finalize": Meaning(
            before="bool muted = ut_mpi_before_finalize(&call);",
            after="ut_mpi_after_finalize(muted);",
            is_lifecycle=True,
        ),
        "Session_init": Meaning(
            "_ _ made", after="ut_mpi_session_started(result, UT_REF(made));", starts_mpi=True
        ),
        "Session_finalize": Meaning("ended", "ut_mpi_session_ending(&call, UT_REF(ended));"),
        # The standard gives levels 0 and 1 these meanings; other tools use others for their own.
        "Pcontrol": Meaning(
            "level",
            first="if (level == 1) unitrace_resume();",
            after="ut_call_end(&call); if (level == 0) unitrace_pause();",
        ),
    }
    for name in "Comm_connect Comm_accept Comm_join".split():
        table[name] = Meaning(before="ut_mpi_warn_of_other_job();")
    return table
