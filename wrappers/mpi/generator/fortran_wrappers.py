"""Writes the wrappers of MPI's Fortran procedures, for mpif.h, `use mpi` and `use mpi_f08`.

Fortran passes everything by address, then the error code, then the length of each string.
"""

from functions import Function
from prototypes import Parameter

# These lack C's command line.
WITHOUT_COMMAND_LINE = ("Init", "Init_thread", "Info_create_env")

WRAPPER = """
static void {wrapper}({declarations})
{{
    static struct ut_wrapped function = {descriptor};
    __typeof__(&{wrapper}) real = (__typeof__(real))ut_mpi_real({place}, {language});
    int result = MPI_SUCCESS;

    if ({passes_by}) {{
        bool muted = ut_mute(true);

        real({as_given});
        ut_mute(muted);
        return;
    }}
    {conversions}
    {body}
    {report}
}}
"""


def convert(parameter: Parameter, name: str, address: str) -> str:
    c_type = parameter.value_type
    if not parameter.is_handle:
        return f"const {c_type} {name} = *(const {c_type} *){address};"
    kind = "Type" if c_type == "MPI_Datatype" else c_type[len("MPI_") :]
    return f"{c_type} {name} = PMPI_{kind}_f2c(*(const int *){address});"


def write_fortran_wrapper(function: Function, wrapper: str, place: int, language: str) -> str:
    named = list(zip(function.prototype.parameters, function.names))
    declarations, addresses, lengths = [], [], []
    exactly = language
    if language == "UT_FORTRAN_2008":
        takes_descriptors = f"ut_mpi_wrapper({place}, {language})->takes_descriptors"
        exactly = f"{takes_descriptors} ? UT_FORTRAN_DESCRIPTORS : {language}"
    conversions = [f"UT_UNUSED const enum ut_language language = {exactly};"]
    skipped = 2 * (function.name in WITHOUT_COMMAND_LINE)
    for number, (parameter, name) in enumerate(named[skipped:]):
        address = name if name and parameter.is_address else f"argument{number}"
        holds_integers = (
            name and parameter.is_address and parameter.value_type in ("int", "MPI_Count")
        )
        declarations.append(f"{parameter.value_type if holds_integers else 'void'} *{address}")
        addresses.append(address)
        if name and not parameter.is_address:
            conversions.append(convert(parameter, name, address))
        if parameter.is_text:
            lengths.append(f"{address}_length")

    # Where MPI_Pcontrol has an error code at all, it is passed on as it came.
    has_error = function.name != "Pcontrol"
    passes_by = ["!ut_process_wraps(UT_WRAP_MPI)"]
    if any(function.names) and has_error and not function.meaning.starts_mpi:
        passes_by.append("!ut_mpi_is_started")
    return WRAPPER.format(
        wrapper=wrapper,
        place=place,
        language=language,
        declarations=", ".join([*declarations, "int *error", *(f"size_t {n}" for n in lengths)]),
        descriptor=function.descriptor(),
        passes_by="false" if function.meaning.is_lifecycle else " || ".join(passes_by),
        as_given=", ".join([*addresses, "error", *lengths]),
        conversions="\n    ".join(conversions),
        body=function.body(
            f"real({', '.join([*addresses, '&result' if has_error else 'error', *lengths])});"
        ),
        report="if (error) *error = result;" if has_error else "(void)result;",
    )
