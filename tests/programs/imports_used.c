/* Makes events take every slow way that they have, and prints which functions of other libraries
 * libunitrace has called meanwhile. To see that, it redirects all of the library's imports.
 * Built with -DPLUG_IN, it is the library that the program loads. */
#include "check.h"
#include "newer_glibc.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <threads.h>
#include <unistd.h>
#include <unitrace.h>

#ifdef PLUG_IN
void lock_in_plug_in(pthread_rwlock_t *lock)
{
    CHECK(pthread_rwlock_wrlock(lock) == 0 && pthread_rwlock_unlock(lock) == 0);
}
#else
enum { MOST_IMPORTS = 4096, STUB_SIZE = 16, REGIONS = 20000, LOCKS = 5000 };

_Thread_local char is_watched;
char was_called[MOST_IMPORTS];
void *targets[MOST_IMPORTS];
static const char *names[MOST_IMPORTS];
static size_t import_count;

/* Stub number N notes its call, and jumps to target N. */
extern const char stubs[];
#ifdef __aarch64__
enum { JUMP_SLOT = R_AARCH64_JUMP_SLOT, GLOB_DAT = R_AARCH64_GLOB_DAT };
__asm__(".pushsection .text; .balign 16; stubs: .set number, 0\n"
        ".rept 4096; .balign 16; mov x16, number; b note_call; .set number, number + 1; .endr\n"
        "note_call: mrs x17, tpidr_el0; add x17, x17, :tprel_hi12:is_watched\n"
        "add x17, x17, :tprel_lo12_nc:is_watched; ldrb w15, [x17]; cbz w15, 1f\n"
        "adrp x17, was_called; add x17, x17, :lo12:was_called; strb w15, [x17, x16]\n"
        "1: adrp x17, targets; add x17, x17, :lo12:targets; ldr x17, [x17, x16, lsl 3]; br x17\n"
        ".popsection");
#else
enum { JUMP_SLOT = R_X86_64_JUMP_SLOT, GLOB_DAT = R_X86_64_GLOB_DAT };
__asm__(
    ".pushsection .text; .balign 16; stubs: .set number, 0\n"
    ".rept 4096; .balign 16; mov $number, %r11d; jmp note_call; .set number, number + 1; .endr\n"
    "note_call: cmpb $0, %fs:is_watched@tpoff; je 1f\n"
    "lea was_called(%rip), %r10; movb $1, (%r10,%r11)\n"
    "1: lea targets(%rip), %r10; jmp *(%r10,%r11,8); .popsection");
#endif

UNSEEN static void *at(uintptr_t address)
{
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

UNSEEN static uintptr_t entry_of(const struct link_map *library, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = library->l_ld;

    while (entry->d_tag != tag && entry->d_tag != DT_NULL)
        entry++;
    return entry->d_un.d_val;
}

UNSEEN static void redirect(const struct link_map *library, ElfW(Sxword) table, ElfW(Sxword) size)
{
    const ElfW(Rela) *relocations = at(entry_of(library, table));
    const ElfW(Sym) *symbols = at(entry_of(library, DT_SYMTAB));
    const char *strings = at(entry_of(library, DT_STRTAB));

    for (size_t i = 0; i < entry_of(library, size) / sizeof *relocations; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        uint64_t type = ELF64_R_TYPE(relocations[i].r_info);
        uintptr_t address = library->l_addr + relocations[i].r_offset;
        void **slot = at(address);

        if ((type != JUMP_SLOT && type != GLOB_DAT) || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
            !*slot)
            continue;
        CHECK(import_count < MOST_IMPORTS);
        CHECK(mprotect(at(address / 4096 * 4096), 4096, PROT_READ | PROT_WRITE) == 0);
        names[import_count] = strings + symbol->st_name;
        targets[import_count] = *slot;
        *slot = (void *)(stubs + import_count++ * STUB_SIZE);
    }
}

UNSEEN static void redirect_imports(void)
{
    struct link_map *library;
    Dl_info info;

    CHECK(dladdr1(unitrace_version(), &info, (void **)&library, RTLD_DL_LINKMAP));
    redirect(library, DT_RELA, DT_RELASZ);
    redirect(library, DT_JMPREL, DT_PLTRELSZ);
}

static void (*lock_in_plug_in)(pthread_rwlock_t *);

/* The library has not seen this thread's creation. */
UNSEEN static int be_met_at_a_lock(void *unused)
{
    pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;

    is_watched = 1;
    lock_in_plug_in(&lock);
    is_watched = 0;
    return unused != NULL;
}

static void fill_tables_and_windows(const char *prefix)
{
    static pthread_rwlock_t locks[LOCKS];
    char name[32];

    for (int i = 0; i < REGIONS; i++) {
        snprintf(name, sizeof name, "%s %d", prefix, i);
        unitrace_begin(name);
        if (i < LOCKS)
            lock_in_plug_in(&locks[i]);
        unitrace_end(name);
    }
}

static void use_the_rest_of_the_api(void)
{
    unitrace_region region = unitrace_region_define("region", __FILE__, __LINE__);

    unitrace_counter_record(unitrace_counter_define("counter", "s"), 1);
    unitrace_metric_add(unitrace_metric_define("metric", "s"), 1);
    unitrace_interval_end(unitrace_interval_begin(region));
    unitrace_phase_switch(region);
    unitrace_metadata("key", "value");
    unitrace_pause();
    unitrace_begin("paused");
    unitrace_resume();
    unitrace_end("paused");
    unitrace_end("never begun");
}

static void use_a_file(void)
{
    int fd = open("file", O_WRONLY | O_CREAT, 0600);

    CHECK(write(fd, "x", 1) == 1 && close(fd) == 0 && unlink("file") == 0);
}

int main(void)
{
    void *plug_in = dlopen("./plug_in.so", RTLD_NOW);
    thrd_t thread;

    CHECK(plug_in && (lock_in_plug_in = dlsym(plug_in, "lock_in_plug_in")));
    redirect_imports();
    CHECK(thrd_create(&thread, be_met_at_a_lock, NULL) == thrd_success);
    CHECK(thrd_join(thread, NULL) == thrd_success);
    is_watched = 1;
    fill_tables_and_windows("early");
    use_the_rest_of_the_api();
    use_a_file();
    closefrom(3);
    fill_tables_and_windows("late");
    is_watched = 0;
    for (size_t i = 0; i < import_count; i++) {
        if (was_called[i])
            puts(names[i]);
    }
}
#endif
