"""MPI's files."""

from typing import Dict

from .meaning import READABLE_STATUS, Meaning


def transfers(verb: str, form: str) -> Dict[str, Meaning]:
    """The blocking, non-blocking and split calls of one form, such as "read" and "_at_all"."""
    is_collective = form.endswith(("_all", "_ordered"))
    has_offset = form.startswith("_at")
    parameters = "file " + "offset " * has_offset + "_ count type"

    def transferring(*more_flags: str) -> str:
        flags = ["UT_IO_WRITE"] * (verb == "write") + ["UT_IO_COLLECTIVE"] * is_collective
        arguments = f"{' | '.join([*flags, *more_flags]) or 0}, {'offset' if has_offset else -1}"
        begin = f"ut_mpi_transferring(&call, file, {arguments}, count, type)"
        return f"struct ut_request transfer = {begin};"

    return {
        f"File_{verb}{form}": Meaning(
            f"{parameters} status",
            READABLE_STATUS + transferring(),
            "ut_mpi_transferred(&call, result, &transfer, UT_REF(status));",
        ),
        f"File_i{verb}{form}": Meaning(
            f"{parameters} request",
            transferring("UT_IO_NON_BLOCKING"),
            "ut_mpi_transfer_issued(&call, result, &transfer, UT_REF(request));",
        ),
        f"File_{verb}{form}_begin": Meaning(
            parameters,
            transferring("UT_IO_NON_BLOCKING"),
            "ut_mpi_transfer_split(&call, result, &transfer, file);",
        ),
        f"File_{verb}{form}_end": Meaning(
            "file _ status",
            READABLE_STATUS,
            "ut_mpi_transfer_joined(&call, result, file, UT_REF(status));",
        ),
    }


def meanings() -> Dict[str, Meaning]:
    sought = "ut_mpi_file_sought(&call, result, file, offset, whence, {});"
    path = "UT_REF(path), path_length"
    table = {
        "File_open": Meaning(
            "comm path mode _ made",
            after=f"ut_mpi_file_opened(&call, result, comm, {path}, mode, UT_REF(made));",
        ),
        "File_close": Meaning(
            "closed",
            "MPI_File file = ut_ref_file(UT_REF(closed), 0);"
            "uint32_t file_id = ut_mpi_file_forget(file);",
            "ut_mpi_file_closed(&call, result, file, file_id);",
        ),
        "File_delete": Meaning("path _", after=f"ut_mpi_file_deleted(&call, result, {path});"),
        "File_seek": Meaning("file offset whence", after=sought.format("false")),
        "File_seek_shared": Meaning("file offset whence", after=sought.format("true")),
    }
    for verb in ("read", "write"):
        for form in ("", "_all", "_at", "_at_all", "_shared", "_ordered"):
            table.update(transfers(verb, form))
    return table
