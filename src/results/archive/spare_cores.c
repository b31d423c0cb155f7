#include "results/archive/spare_cores.h"

#include "base/files.h"
#include "base/guest.h"
#include "base/hash.h"
#include "base/vector.h"
#include "model/identity.h"
#include "results/unify/hypercube.h"

#include <link.h>

enum {
    STACK_BYTES = 256 * 1024,
    MOST_TLS_BYTES = 1024 * 1024,
    WHOLE_CORE = 1 << 20, /* the unit of shares */
};

/* It travels to the rank that divides its host's cores, and comes back with the answer. */
struct claim {
    uint64_t host;
    uint64_t process; /* 'unitrace recover' runs many ranks in one, which take turns */
    uint32_t rank, cores;
    cpu_set_t allowed;
};

static void add_cores_of(cpu_set_t *allowed, pid_t thread)
{
    cpu_set_t own;

    if (sched_getaffinity(thread, sizeof own, &own) == 0)
        CPU_OR(allowed, allowed, &own);
}

static bool add_cores_of_task(const char *name, void *allowed)
{
    add_cores_of(allowed, (pid_t)strtol(name, NULL, 10));
    return true;
}

/* OpenMP may have bound each thread to one of the process's cores. */
static struct claim own_claim(uint32_t rank)
{
    struct ut_process_identity identity = { 0 };
    struct claim claim = { .rank = rank };

    ut_identity_read(&identity);
    /* Containers on one host may differ in its name, and agree in their process ids. */
    claim.host = identity.boot_id[0] ? ut_hash_bytes(0, identity.boot_id, sizeof identity.boot_id)
                                     : ut_hash_bytes(0, identity.host, sizeof identity.host);
    claim.process = ut_hash_bytes((uintptr_t)pthread_self(), &identity, sizeof identity);
    add_cores_of(&claim.allowed, 0);
    ut_list_directory("/proc/self/task", add_cores_of_task, &claim.allowed);
    return claim;
}

static uint64_t host_of(const void *claim)
{
    return ((const struct claim *)claim)->host;
}

static uint64_t rank_of(const void *claim)
{
    return ((const struct claim *)claim)->rank;
}

static int by_host_and_process(const void *one, const void *other)
{
    const struct claim *a = one, *b = other;

    return a->host != b->host ? UT_COMPARE(a->host, b->host) : UT_COMPARE(a->process, b->process);
}

static bool repeats_process(const struct claim *claims, size_t i)
{
    return i > 0 && claims[i].process == claims[i - 1].process;
}

static uint32_t share_of(const cpu_set_t *allowed, const uint32_t users[CPU_SETSIZE])
{
    uint32_t share = 0;

    for (int core = 0; core < CPU_SETSIZE; core++) {
        if (users[core] > 0 && CPU_ISSET(core, allowed))
            share += (WHOLE_CORE + users[core] - 1) / users[core];
    }
    return share / WHOLE_CORE;
}

/* A rank with few events counts too, since MPI spins while it waits for the others. */
static void divide_host(struct claim *claims, size_t count)
{
    uint32_t users[CPU_SETSIZE] = { 0 };

    for (size_t i = 0; i < count; i++) {
        for (int core = 0; core < CPU_SETSIZE && !repeats_process(claims, i); core++)
            users[core] += CPU_ISSET(core, &claims[i].allowed);
    }
    for (size_t i = 0; i < count; i++)
        claims[i].cores =
            repeats_process(claims, i) ? claims[i - 1].cores : share_of(&claims[i].allowed, users);
}

static void divide(struct claim *claims, size_t count)
{
    if (count > 0)
        qsort(claims, count, sizeof *claims, by_host_and_process);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && claims[end].host == claims[first].host)
            end++;
        divide_host(claims + first, end - first);
    }
}

/* glibc takes a thread's copy of all thread-local variables out of its stack, and fills it. */
static int add_tls(struct dl_phdr_info *object, UT_UNUSED size_t size, void *bytes)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)bytes += object->dlpi_phdr[i].p_memsz + object->dlpi_phdr[i].p_align;
    }
    return 0;
}

void ut_spare_cores_find(struct ut_spare_cores *cores, const struct ut_transport *transport)
{
    struct claim claim = own_claim(transport->rank);
    struct ut_bytes claims = { 0 };

    ut_bytes_put(&claims, &claim, sizeof claim);
    ut_hypercube_route(transport, &claims, sizeof claim, host_of);
    divide((void *)claims.data, claims.size / sizeof claim);
    ut_hypercube_route(transport, &claims, sizeof claim, rank_of);
    if (!claims.failed && claims.size == sizeof claim)
        memcpy(&claim, claims.data, sizeof claim);
    ut_bytes_free(&claims);
    cores->allowed = claim.allowed;
    cores->idle = claim.cores > 0 ? UT_MIN(claim.cores - 1, UT_MOST_SPARE_CORES) : 0;
    if (cores->idle > 0)
        dl_iterate_phdr(add_tls, &cores->tls_bytes);
    if (cores->tls_bytes > MOST_TLS_BYTES)
        cores->idle = 0;
}

static bool take_core(struct ut_spare_cores *cores)
{
    uint32_t idle = cores->idle;

    while (idle > 0 && !atomic_compare_exchange_weak(&cores->idle, &idle, idle - 1))
        continue;
    return idle > 0;
}

/* Linux may otherwise keep two threads that wake each other on one core, and the other idle. */
static cpu_set_t all_but_own_core(cpu_set_t allowed)
{
    int own = sched_getcpu();

    if (own >= 0 && CPU_COUNT(&allowed) > 1)
        CPU_CLR(own, &allowed);
    return allowed;
}

/* The core of a thread that cannot be created stays taken, so there are only a few attempts. */
bool ut_spare_cores_start(struct ut_spare_cores *cores, pthread_t *thread,
                          void *(*work)(void *context), void *context)
{
    cpu_set_t others = all_but_own_core(cores->allowed);
    pthread_attr_t attributes;
    struct ut_guest guest;

    if (!take_core(cores) || pthread_attr_init(&attributes) != 0)
        return false;
    /* The thread inherits the signal mask of the bracket. */
    ut_guest_begin(&guest);

    bool has_started =
        pthread_attr_setstacksize(&attributes, STACK_BYTES + cores->tls_bytes) == 0 &&
        pthread_attr_setaffinity_np(&attributes, sizeof others, &others) == 0 &&
        pthread_create(thread, &attributes, work, context) == 0;

    ut_guest_end(&guest);
    pthread_attr_destroy(&attributes);
    return has_started;
}
