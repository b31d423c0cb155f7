#include "code/linkage.h"

#include "base/files.h"
#include "base/text.h"
#include "code/imports.h"
#include "code/objects.h"
#include "core/warn.h"
#include "run/launcher.h"
#include "run/settings.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#pragma weak ut_has_mpi_wrappers

static const char *const mpi_starters[] = {
    "MPI_Init",         "MPI_Init_thread", "MPI_Session_init",     "mpi_init_",
    "mpi_init_thread_", "mpi_init_f08_",   "mpi_init_thread_f08_", NULL
};

static const struct link_map *object_of(const void *address, const ElfW(Sym) * *symbol)
{
    struct link_map *object = NULL;
    Dl_info info;

    if (symbol)
        dladdr1(address, &info, (void **)symbol, RTLD_DL_SYMENT);
    dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP);
    return object;
}

static const struct link_map *our_object(void)
{
    return object_of(mpi_starters, NULL);
}

/* The executable is the one object without a name. */
static bool is_linked_statically(void)
{
    return !our_object() || our_object()->l_name[0] == '\0';
}

static bool is_preloaded(void)
{
    const char *preloads = getenv("LD_PRELOAD");

    return preloads && strstr(preloads, "libunitrace.so") && !is_linked_statically();
}

static bool is_system_tool(const char *path)
{
    static const char *const places[] = { "/bin/",      "/sbin/",    "/usr/bin/",
                                          "/usr/sbin/", "/usr/lib/", "/usr/libexec/" };

    for (size_t i = 0; i < UT_COUNT_OF(places); i++) {
        if (ut_starts_with(path, places[i]))
            return true;
    }
    return false;
}

/* A shell gives its process id to the last command of a script, which may be any tool. */
static enum ut_standing standing_of_preloaded(void)
{
    static char path[PATH_MAX];
    const char *executed = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    char *named = getenv(UT_PROGRAM_VARIABLE);

    if (readlink("/proc/self/exe", path, sizeof path - 1) > 0 &&
        ut_launcher_is_named(basename(path)))
        return UT_UNWANTED;
    if (!named)
        return UT_BYSTANDER;

    bool has_pid = strtol(named, NULL, 10) == getpid();

    if (has_pid && executed && strcmp(basename(executed), basename(named)) == 0)
        return UT_NAMED;
    return is_system_tool(path) ? UT_TOOL : has_pid ? UT_NAMED : UT_BYSTANDER;
}

/* A failed look-up must not show in the program's next dlerror(). */
static void *look_up(const char *symbol)
{
    void *address = dlsym(RTLD_DEFAULT, symbol);

    if (!address)
        dlerror();
    return address;
}

/* MPICH's Fortran bindings call MPI_Init, and we have brought them into every process. */
static bool program_imports(const char *const *symbols)
{
    return ut_imports_any(symbols, look_up("pmpi_init_"));
}

struct ut_linkage ut_linkage_inspect(void)
{
    struct ut_linkage linkage = { .standing = UT_WANTED };

    linkage.uses_mpi =
        program_imports(mpi_starters) || (&ut_has_mpi_wrappers && is_linked_statically());
    if (!is_linked_statically() && ut_objects_have_static_copy())
        linkage.standing = UT_UNWANTED;
    else if (!linkage.uses_mpi && is_preloaded())
        linkage.standing = standing_of_preloaded();
    return linkage;
}

bool ut_linkage_has(const char *symbol)
{
    return look_up(symbol) != NULL;
}

bool ut_linkage_comes_from_libc(const char *symbol)
{
    return object_of(look_up(symbol), NULL) == object_of(look_up("gnu_get_libc_version"), NULL);
}

const char *ut_linkage_rival(const char *symbol)
{
    const void *address = look_up(symbol);
    const ElfW(Sym) *entry = NULL;
    const struct link_map *object = address ? object_of(address, NULL) : NULL;

    if (!object || object == our_object())
        return NULL;
    /* An executable that takes a function's address has an undefined entry that stands for it. */
    object_of(address, &entry);
    if (entry && entry->st_shndx == SHN_UNDEF)
        return NULL;
    return object->l_name[0] ? basename(object->l_name) : "the program itself";
}

/* In a namespace from dlmopen, RTLD_GLOBAL crashes glibc. */
void ut_linkage_go_global(void)
{
    Lmid_t namespace = LM_ID_BASE;

    if (!is_linked_statically() && dlinfo((void *)our_object(), RTLD_DI_LMID, &namespace) == 0 &&
        namespace == LM_ID_BASE)
        dlopen(our_object()->l_name, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
}

/* A rival other than MPI itself may be a tool that hands the call on to us. */
static const char *mpi_that_wins(const char *symbol, const char *profiling_symbol)
{
    const char *rival =
        program_imports((const char *const[]){ symbol, NULL }) ? ut_linkage_rival(symbol) : NULL;

    return rival && object_of(look_up(symbol), NULL) == object_of(look_up(profiling_symbol), NULL)
               ? rival
               : NULL;
}

static const char *find_winning_mpi(void)
{
    static const char *const pairs[][2] = {
        { "MPI_Init", "PMPI_Init" },           { "MPI_Init_thread", "PMPI_Init" },
        { "mpi_init_", "pmpi_init_" },         { "mpi_init_thread_", "pmpi_init_" },
        { "mpi_init_f08_", "pmpi_init_f08_" }, { "mpi_init_thread_f08_", "pmpi_init_f08_" },
        { "mpi_init_f08_", "pmpi_init_" },     { "mpi_init_thread_f08_", "pmpi_init_" },
    };
    const char *rival = NULL;

    for (size_t i = 0; !rival && i < UT_COUNT_OF(pairs); i++)
        rival = mpi_that_wins(pairs[i][0], pairs[i][1]);
    return rival;
}

bool ut_linkage_warn_if_bypassed(const struct ut_linkage *linkage)
{
    const char *rival = linkage->uses_mpi ? find_winning_mpi() : NULL;

    if (UT_BUILT_WITH_MPI && linkage->uses_mpi && !&ut_has_mpi_wrappers) {
        ut_warn("MPI calls are not recorded, since the linker left the wrappers out. Link with "
                "libunitrace.a after your objects and before -lmpi");
        return true;
    }
    if (!rival)
        return false;
    if (UT_BUILT_WITH_MPI)
        ut_warn("MPI calls go straight to %s and are not recorded. Link with -lunitrace after your "
                "objects and before -lmpi, or start the program with 'unitrace run'",
                rival);
    else
        ut_warn("MPI calls are not recorded, since this libunitrace was built without MPI. Use one "
                "that was configured with -DUNITRACE_MPI=ON");
    return true;
}

void ut_linkage_warn_if_others_bypassed(unsigned families)
{
    const void *fork = dlvsym(RTLD_DEFAULT, "GOMP_parallel", "GOMP_4.0");
    const struct link_map *runtime = fork ? object_of(fork, NULL) : NULL;

    if (!fork)
        dlerror();
    if (families & UT_WRAP_OPENMP && runtime && runtime != our_object() &&
        !is_linked_statically() && !ut_linkage_has("__kmpc_fork_call"))
        ut_warn("OpenMP goes straight to %s and is not recorded. Link with -lunitrace before that "
                "library, or start the program with 'unitrace run'",
                basename(runtime->l_name));
    if (families & UT_WRAP_IO && ut_linkage_comes_from_libc("pwritev"))
        ut_warn("I/O goes straight to the C library and is not recorded. Link the program itself "
                "with -lunitrace before -lc, or start it with 'unitrace run'");
}

bool ut_linkage_warn_if_mpi_ran(void)
{
    int (*initialized)(int *) = __extension__(int (*)(int *)) look_up("PMPI_Initialized");
    int flag = 0;

    if (!initialized || initialized(&flag) != 0 || !flag)
        return false;
    ut_warn("MPI was started past the wrappers, by PMPI_Init or another MPI tool, so its calls "
            "were not recorded. Call MPI_Init, and link no other tool that wraps MPI");
    return true;
}
