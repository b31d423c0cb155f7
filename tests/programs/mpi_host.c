/* Linked to no MPI. It reaches one as the first argument says, through mpi_plug_in.c, whose path
 * comes second. Each way makes ten barriers on each rank. */
#include "check.h"

#include <dlfcn.h>
#include <stdint.h>

#define FIND(type, library, name) ((type)dlsym(library, name))

typedef void procedure(void);

static const char *plug_in_path;
static procedure *registered;

void register_plug_in(procedure *run)
{
    registered = run;
}

static void *load(const char *path, int flags)
{
    void *library = dlopen(path, flags);

    if (!library)
        fprintf(stderr, "%s\n", dlerror());
    CHECK(library);
    return library;
}

static void enter(const char *path, int flags, const char *name)
{
    FIND(procedure *, load(path, flags), name)();
}

static void look_up_in(void *for_lifecycle, void *for_barrier, void *plug_in)
{
    CHECK(FIND(int (*)(void *, void *), for_lifecycle, "MPI_Init")(NULL, NULL) == 0);
    for (int i = 0; i < 10; i++)
        CHECK(FIND(int (*)(uintptr_t), for_barrier,
                   "MPI_Barrier")(FIND(uintptr_t(*)(void), plug_in, "world")()) == 0);
    CHECK(FIND(int (*)(void), for_lifecycle, "MPI_Finalize")() == 0 && !dlerror());
}

static void on_the_handle(void)
{
    void *plug_in = load(plug_in_path, RTLD_LAZY);

    look_up_in(plug_in, plug_in, plug_in);
}

static void by_default(void)
{
    look_up_in(RTLD_DEFAULT, RTLD_DEFAULT, load(plug_in_path, RTLD_LAZY | RTLD_GLOBAL));
}

static void in_both_ways(void)
{
    void *plug_in = load(plug_in_path, RTLD_LAZY | RTLD_GLOBAL);

    look_up_in(RTLD_DEFAULT, plug_in, plug_in);
}

static void deep_and_lazy(void)
{
    enter(plug_in_path, RTLD_LAZY | RTLD_DEEPBIND, "everything");
}

static void deep_and_now(void)
{
    enter(plug_in_path, RTLD_NOW | RTLD_DEEPBIND, "everything");
}

static void looked_up_by_a_deep_plug_in(void)
{
    enter(plug_in_path, RTLD_NOW | RTLD_DEEPBIND, "everything_by_dlsym");
}

static void without_dlsym(void)
{
    load(plug_in_path, RTLD_LAZY);
    registered();
}

static void after_an_unloading(void)
{
    void *first = load(plug_in_path, RTLD_NOW);

    CHECK(dlsym(first, "MPI_Barrier") && dlclose(first) == 0);
    load("libm.so.6", RTLD_NOW); /* so that MPI may come back in another place */
    enter(plug_in_path, RTLD_NOW, "everything");
}

/* serial.so has its own stand-in for MPI, and is called before and after the real one. */
static void beside_a_stand_in(void)
{
    void *plug_in = load(plug_in_path, RTLD_NOW);

    enter("./serial.so", RTLD_LAZY, "barriers");
    FIND(procedure *, plug_in, "begin")();
    FIND(procedure *, plug_in, "barriers")();
    enter("./serial.so", RTLD_LAZY, "barriers");
    FIND(procedure *, plug_in, "end")();
}

/* Nothing tells of deep.so before its code has run. */
static void unseen(void)
{
    void *plug_in = load(plug_in_path, RTLD_NOW);
    procedure *begin = FIND(procedure *, plug_in, "begin"),
              *end = FIND(procedure *, plug_in, "end");

    begin();
    load("./deep.so", RTLD_NOW | RTLD_DEEPBIND);
    end();
}

static void in_a_namespace(void)
{
    void *plug_in = dlmopen(LM_ID_NEWLM, "./other.so", RTLD_NOW);

    CHECK(plug_in && dlsym(plug_in, "start"));
}

/* other.so has another MPI, which is asked first whether it runs. */
static void after_another_mpi(void)
{
    int is_running = 1;

    FIND(int (*)(int *), load("./other.so", RTLD_NOW), "MPI_Initialized")(&is_running);
    CHECK(!is_running);
    enter(plug_in_path, RTLD_NOW, "everything");
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(on_the_handle),     SCENARIO(by_default),
        SCENARIO(in_both_ways),      SCENARIO(deep_and_lazy),
        SCENARIO(deep_and_now),      SCENARIO(looked_up_by_a_deep_plug_in),
        SCENARIO(without_dlsym),     SCENARIO(after_an_unloading),
        SCENARIO(beside_a_stand_in), SCENARIO(unseen),
        SCENARIO(in_a_namespace),    SCENARIO(after_another_mpi),
    };

    CHECK(argc == 3 && !dlsym(RTLD_DEFAULT, "MPI_Init") && dlerror());
    plug_in_path = argv[2];
    play(scenarios, COUNT_OF(scenarios), argv);
    return 0;
}
