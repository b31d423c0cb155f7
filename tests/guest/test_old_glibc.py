"""What can go wrong where libpthread is apart from the C library, as it is before glibc 2.34."""

from harness import PROGRAMS, visits, warnings


def test_setuid_returns_after_names_have_been_read(user, program):
    """A rule on files makes unitrace load its libraries at the start."""
    (user.directory / "filter").write_text("exclude file */nowhere.c")
    user.run(program("after_names.c", "-finstrument-functions"), FILTER="filter")

    assert visits(user.report())["pthread_barrier_wait"] == 4


def test_lpthread_before_the_library_is_harmless_or_named(user):
    flags = ["-finstrument-functions", "-Wl,--no-as-needed", "-lpthread", *user.flags("--libs")]
    user.run("cc", PROGRAMS / "after_names.c", *flags)
    said = [text.split(" and ")[0] for text in warnings(user.run("./a.out"))]

    assert (visits(user.report())["pthread_barrier_wait"], said) in [
        (4, []),
        (0, ["pthread calls go straight to libpthread.so.0"]),
    ]
