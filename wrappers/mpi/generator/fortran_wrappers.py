"""Writes the wrappers of MPI's Fortran procedures, for mpif.h, `use mpi` and `use mpi_f08`.

Fortran passes everything by address, then the error code, then the length of each string.
"""

import json
from typing import List, Tuple

from bindings import Bindings
from functions import Function
from prototypes import Parameter

# These lack C's command line.
WITHOUT_COMMAND_LINE = ("Init", "Init_thread", "Info_create_env")

WRAPPER = """
UT_EXPORT void {symbol}({declarations});
void {symbol}({declarations})
{{
    static struct ut_wrapped function = {descriptor};
    static struct ut_binding binding = {{ .symbol = "{symbol}", .library = {library} }};
    __typeof__(&{symbol}) real = (__typeof__(&{symbol}))ut_fortran_function(&binding);
    MPI_Fint result = MPI_SUCCESS;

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

# An executable exports its copy of a common block only if a library refers to it, and MPI's own
# may have been dropped from the link line. The procedure is named to keep its library linked.
SENTINEL_USES = """
extern UT_EXPORT char anchor[] __asm__("pmpi_init_");
{declarations}
__attribute__((used)) static const void *const sentinels[] = {{ {addresses} anchor }};
"""


def c_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def symbols_for(name: str) -> List[Tuple[str, str]]:
    """The names that a procedure may have, each with the way in which it takes buffers."""
    plain, f08, descriptors = "UT_FORTRAN", "UT_FORTRAN_2008", "UT_FORTRAN_DESCRIPTORS"
    if name.endswith("_c"):
        name, endings = name[:-2], {"_f08_large_": f08, "_f08ts_large_": descriptors}
    else:
        endings = dict.fromkeys(["_", "__", "_cptr_", "_cptr__"], plain)
        endings.update(_f08_=f08, _f08ts_=descriptors)
    return [(f"mpi_{name.lower()}{ending}", language) for ending, language in endings.items()]


def convert(parameter: Parameter, name: str, address: str) -> str:
    c_type = parameter.value_type
    if not parameter.is_handle:
        return f"const {c_type} {name} = *(const {c_type} *){address};"
    kind = "Type" if c_type == "MPI_Datatype" else c_type[len("MPI_") :]
    return f"{c_type} {name} = PMPI_{kind}_f2c(*(const MPI_Fint *){address});"


def write_wrapper(function: Function, symbol: str, language: str, library: str) -> str:
    named = list(zip(function.prototype.parameters, function.names))
    declarations, addresses, lengths = [], [], []
    conversions = [f"UT_UNUSED const enum ut_language language = {language};"]
    for place, (parameter, name) in enumerate(named[2 * (function.name in WITHOUT_COMMAND_LINE) :]):
        address = name if name and parameter.is_address else f"argument{place}"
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
    if any(function.names) and has_error:
        passes_by.append("!ut_mpi_is_started")
    return WRAPPER.format(
        symbol=symbol,
        library=c_string(library),
        declarations=", ".join(
            [*declarations, "MPI_Fint *error", *(f"size_t {n}" for n in lengths)]
        ),
        descriptor=function.descriptor(),
        passes_by="false" if function.meaning.is_lifecycle else " || ".join(passes_by),
        as_given=", ".join([*addresses, "error", *lengths]),
        conversions="\n    ".join(conversions),
        body=function.body(
            f"real({', '.join([*addresses, '&result' if has_error else 'error', *lengths])});"
        ),
        report="if (error) *error = result;" if has_error else "(void)result;",
    )


def write_fortran_wrappers(functions: List[Function], bindings: Bindings) -> str:
    wrappers = [
        write_wrapper(function, symbol, language, bindings.libraries[symbol])
        for function in functions
        for symbol, language in symbols_for(function.name)
        if symbol in bindings.libraries
    ]
    if not wrappers:
        return ""
    sentinels = list(enumerate(bindings.sentinels))
    return "".join(wrappers) + SENTINEL_USES.format(
        declarations="\n".join(
            f'extern UT_EXPORT char sentinel{number}[] __asm__("{name}") __attribute__((weak));'
            for number, name in sentinels
        ),
        addresses="".join(f"sentinel{number}, " for number, _ in sentinels),
    )


def write_index_probe(bindings: Bindings) -> str:
    """Goes with the C wrappers, so that a static link of a C program needs no Fortran ones."""
    library = c_string(bindings.libraries.get("mpi_waitany_f08_", ""))
    fields = f'.symbol = "mpi_waitany_f08_", .library = {library}'
    return f"\nstruct ut_binding ut_waitany_f08 = {{ {fields} }};\n"
