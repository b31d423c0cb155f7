/* A whole job on a small stack: a thread's, or that of a fibre in a local or global array. The
 * memory below the stack is the program's, and must not change. */
#include "check.h"

#include <mpi.h>
#include <pthread.h>
#include <ucontext.h>

enum { STACK = 96 * 1024, BELOW = 512 * 1024, PATTERN = 0x5a };

static ucontext_t home, fibre;

static void job(void)
{
    MPI_Init(NULL, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}

static void *run_job(void *unused)
{
    job();
    return unused;
}

static void run_in(char *memory, int is_thread)
{
    pthread_attr_t attributes;
    pthread_t thread;

    memset(memory, PATTERN, BELOW);
    if (is_thread) {
        pthread_attr_init(&attributes);
        CHECK(pthread_attr_setstack(&attributes, memory + BELOW, STACK) == 0);
        CHECK(pthread_create(&thread, &attributes, run_job, NULL) == 0);
        CHECK(pthread_join(thread, NULL) == 0);
    } else {
        CHECK(getcontext(&fibre) == 0);
        fibre.uc_stack = (stack_t){ .ss_sp = memory + BELOW, .ss_size = STACK };
        fibre.uc_link = &home;
        makecontext(&fibre, job, 0);
        CHECK(swapcontext(&home, &fibre) == 0);
    }
    for (size_t i = 0; i < BELOW; i++)
        CHECK(memory[i] == PATTERN);
}

int main(int argc, char **argv)
{
    static _Alignas(4096) char global[BELOW + STACK];
    char local[BELOW + STACK];

    CHECK(argc == 2);
    run_in(strcmp(argv[1], "local") == 0 ? local : global, strcmp(argv[1], "thread") == 0);
}
