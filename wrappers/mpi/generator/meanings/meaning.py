from typing import NamedTuple


class Meaning(NamedTuple):
    """Parameters are named by position, since headers differ in their names; `_` is unused.

    In the C texts, `call` is the wrapper's ut_call and `result` what MPI returned. What is passed
    by value has its C form in every language. What is passed by address is read through UT_REF,
    unless it is integers. A string NAME comes with NAME_length.
    """

    parameters: str = ""
    before: str = ""
    after: str = ""
    is_poll: bool = False
    is_empty: str = "true"  # of a poll: whether it has found nothing that needs a record
    first: str = ""  # runs before the region is entered
    is_lifecycle: bool = False  # runs even if MPI calls are not recorded
    starts_mpi: bool = False  # its handles may be read before MPI has started


READABLE_STATUS = "MPI_Status spare; status = ut_ref_readable_status(UT_REF(status), &spare);"
