"""A fault in any process fails its test, even if nobody looks at that process."""

import pytest

pytestmark = pytest.mark.threads

# Each makes the library's own code commit the fault, but for the last, which it has no way to.
FAULTS = {
    "address": ('char *name = strdup("gone"); free(name); unitrace_begin(name);', "use-after-free"),
    "thread": (
        "pthread_t other; pthread_create(&other, 0, rename_it, 0); while (!is_renamed);"
        "unitrace_begin(shared); pthread_join(other, 0);",
        "data race",
    ),
    "undefined": ("volatile int most = 0x7fffffff; most++;", "signed-integer-overflow"),
}
PROGRAM = """
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unitrace.h>
char shared[] = "name";
volatile int is_renamed; // ThreadSanitizer does not see this, so it orders nothing
void *rename_it(void *p) { strcpy(shared, getpid() ? "same" : p); is_renamed = 1; return p; }
int main(void) { FAULT }
"""


@pytest.mark.parametrize("kind", FAULTS)
def test_a_planted_fault_is_reported(user, sanitized, sanitizer_reports, kind):
    if kind not in sanitized:
        pytest.skip(f"the build is not for the {kind} sanitizer")
    fault, name = FAULTS[kind]
    (user.directory / "fault.c").write_text(PROGRAM.replace("FAULT", fault))
    options = ["-fsanitize=undefined"] if kind == "undefined" else ["-fno-builtin"]
    user.run("cc", "-c", *options, "fault.c", *user.flags("--cflags"))
    user.run("cc", "fault.o", *user.flags("--libs"))
    # A sanitizer reads files while it reports, and hangs if their wrappers make it report again.
    user.run("sh", "-c", "./a.out 2> /dev/null; true", WRAP="mpi,pthread,openmp")

    assert name in sanitizer_reports()
