/* held_up WORK COMMAND: threads are held up just before an event, as a scheduler might do, until
 * MPI_Finalize and then COMMAND are over. A first thread goes through the work one instruction at a
 * time, to find those places. A sample changes the way through the library, so a later thread may
 * miss its place. Prints how many places there are, and how many threads were held. x86-64 only. */
#include "check.h"

#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <unitrace.h>

enum { TRAP_FLAG = 0x100, MOST_PLACES = 64 };

static void (*work)(void);
static unitrace_region step;
static const char *places[MOST_PLACES];
static size_t place_count, most_switches;
static sem_t is_held, may_go_on;
static _Thread_local const char *goal, *last_outside_event;
static _Thread_local size_t switches;

static void hold_or_note(const char *place)
{
    if (!goal) {
        CHECK(place_count < MOST_PLACES);
        places[place_count++] = place;
    } else if (place == goal) {
        sem_post(&is_held);
        while (sem_wait(&may_go_on) != 0)
            continue;
    }
}

/* It outlasts a tick of the heartbeat, so the event that is beginning finds the sampler's news. */
static void leave_core(void)
{
    if (switches++ < most_switches)
        syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 40000000 }, NULL);
}

/* A system call may block SIGTRAP, so stepping ends at the first. */
static void on_instruction(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const char *next = info->si_addr;
    bool is_system_call = next[0] == 0x0f && next[1] == 0x05;
    bool is_outside_event = unitrace_path_current() != 0;

    (void)number;
    if (is_system_call || (is_outside_event && next == goal)) {
        registers[REG_EFL] &= ~TRAP_FLAG;
        hold_or_note(next);
    } else if (!is_outside_event && last_outside_event) {
        if (!goal)
            hold_or_note(last_outside_event);
        leave_core();
    }
    last_outside_event = is_outside_event ? next : NULL;
}

static void start_stepping(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

static void by_handle(void)
{
    unitrace_enter(step);
    unitrace_leave(step);
}

/* The name is new to the thread, so this takes the slow way. */
static void by_name(void)
{
    unitrace_begin("step");
    unitrace_end("step");
}

/* The thread's end is stepped through as well. */
static void *run(void *place)
{
    goal = place;
    by_handle();
    unitrace_path_current();
    CHECK(raise(SIGUSR1) == 0);
    work();
    return NULL;
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO };

    CHECK(sigaction(number, &action, NULL) == 0);
}

/* Gives false if the thread has ended without coming to the place. */
static bool start_and_hold(pthread_t *thread, const char *place)
{
    CHECK(pthread_create(thread, NULL, run, (void *)place) == 0);
    while (sem_trywait(&is_held) != 0) {
        if (pthread_tryjoin_np(*thread, NULL) == 0)
            return false;
        usleep(1000);
    }
    return true;
}

int main(int argc, char **argv)
{
    pthread_t scout, held[MOST_PLACES];
    size_t held_count = 0;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){ 0 });
    work = strcmp(argv[1], "by_name") == 0 ? by_name : by_handle;
    most_switches = strcmp(argv[1], "with_switches") == 0 ? 3 : 0;
    step = unitrace_region_define("step", NULL, 0);
    CHECK(sem_init(&is_held, 0, 0) == 0 && sem_init(&may_go_on, 0, 0) == 0);
    handle(SIGTRAP, on_instruction);
    handle(SIGUSR1, start_stepping);
    CHECK(pthread_create(&scout, NULL, run, NULL) == 0 && pthread_join(scout, NULL) == 0);
    for (size_t i = 0; i < place_count; i++)
        held_count += start_and_hold(&held[held_count], places[i]);
    MPI_Finalize();
    CHECK(system(argv[2]) == 0);
    for (size_t i = 0; i < held_count; i++)
        sem_post(&may_go_on);
    for (size_t i = 0; i < held_count; i++)
        CHECK(pthread_join(held[i], NULL) == 0);
    printf("%zu %zu\n", place_count, held_count);
    return 0;
}
