/* Uses of HPCxx_Profile.h, in C++98. The scenarios up to `objects` also run with profiling off. */
#include "check.h"

#include <HPCxx_Profile.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

enum Function { MAIN, SOLVE, TINY, WORKER };
enum {
    READ = HPCXX_PROFILE_Read_HPCxx_GlobalPtr,
    WRITE = HPCXX_PROFILE_Write_HPCxx_GlobalPtr,
    LOCK = HPCXX_PROFILE_Lock_HPCxx_Mutex
};

struct Group {
    int nodes;
};

static Group group;
static sem_t registered, never;

UNSEEN static void count(const void *address, int event, int times)
{
    (void)address, (void)event;
    for (int i = 0; i < times; i++)
        hpcxx_ProfileIncrementCounter(address, event);
}

UNSEEN static pthread_t start(void *(*routine)(void *), void *argument = NULL)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, routine, argument) == 0);
    return thread;
}

static void every_macro()
{
    errno = EDOM;
    hpcxx_ProfileInit(group);
    hpcxx_ProfileThreadInit(&group);
    hpcxx_ProfileSetNumberOfFunc(2);
    hpcxx_ProfileObjectInit();
    printf("unset %d %d %d\n", hpcxx_ProfileThisNode(), hpcxx_ProfileThisContext(),
           hpcxx_ProfileGetEventCounter());
    hpcxx_ProfileSetCurrentNodeId(12);
    hpcxx_ProfileSetCurrentContextId(3);
    hpcxx_ProfileInitNrOfSysEvents();
    hpcxx_ProfileRegisterEvent(hpcxx_ProfileGetEventCounter(), "Resize");
    hpcxx_ProfileRegisterEvent(HPCXX_MAX_PROFILE_EVENTS - 6, "a \"far\"\none");

    HPCxx_FuncProfiler outer(MAIN), inner(SOLVE);

    printf("set %d %d %d %d\n", hpcxx_ProfileThisNode(), hpcxx_ProfileThisContext(),
           hpcxx_ProfileGetEventCounter(), tid());
    printf("top %d %d %d\n", hpcxx_ProfileIsFunctionTopLevel(tid(), MAIN),
           hpcxx_ProfileIsFunctionTopLevel(tid(), SOLVE), hpcxx_ProfileIsFunctionTopLevel(9, MAIN));
    hpcxx_ProfileCollNames("Set", "Node", "group", &group);
    hpcxx_ProfileCollAttr(&group, 1, 0, sizeof group);
    hpcxx_ProfileIncrementCounter(&group, 18);
    hpcxx_ProfileShowEventTable();
    hpcxx_ProfileDumpObjectEventNames();
    hpcxx_ProfileDecrChildren();
    hpcxx_ProfileWaitChildren();
    hpcxx_ProfileExitThread();
    printf("closed %d\n", hpcxx_ProfileIsFunctionTopLevel(0, MAIN));
    hpcxx_ProfileExit();
    CHECK(errno == EDOM && group.nodes == 0);
}

static void descend(int depth) // NOLINT(misc-no-recursion)
{
    HPCxx_FuncProfiler profiler(7UL);

    if (depth == 1)
        throw depth;
    descend(depth - 1);
}

static void functions()
{
    HPCxx_FuncProfiler unnamed;
    char name[] = "from a buffer";

    for (int i = 0; i < 5; i++) {
        HPCxx_FuncProfiler solve(SOLVE, false);

        for (int j = 0; j < 3; j++)
            HPCxx_FuncProfiler tiny(TINY, true);
    }
    try {
        descend(40);
    } catch (int) {
        HPCxx_FuncProfiler zero(0L, 0), named(name), counted("counted", 1);
    }
}

static void objects()
{
    static double early[100], late[6], twins[2];
    static int anonymous, reused;

    hpcxx_ProfileCollNames("Array", "double", "early", early);
    hpcxx_ProfileCollAttr(early, 100, 2, sizeof early);
    count(early, READ, 7);
    count(early, WRITE, 2);

    count(late, 40, 3);
    hpcxx_ProfileCollAttr(late, 6, 1, sizeof late);
    count(late, 40, 1);
    hpcxx_ProfileCollNames("List", "Cell", "late", late);
    count(late, 40, 1);
    hpcxx_ProfileRegisterEvent(40, "Splice");

    count(&anonymous, 41, 6);
    printf("%p\n", static_cast<void *>(&anonymous));

    for (int i = 0; i < 2; i++) {
        hpcxx_ProfileCollNames("Twin", NULL, "twin", &twins[i]);
        count(&twins[i], LOCK, 4);
    }
    for (int i = 0; i < 10; i++) {
        hpcxx_ProfileCollNames("Queue", "int", "first", &reused);
        hpcxx_ProfileCollAttr(&reused, 1, 1, 4);
        count(&reused, READ, 1);
        hpcxx_ProfileCollAttr(&reused, 2, 1, 8);
        count(&reused, READ, 2);
        hpcxx_ProfileCollAttr(&reused, 3, 1, 12);
        hpcxx_ProfileCollNames("Queue", "int", "second", &reused);
        count(&reused, READ, 3);
        hpcxx_ProfileCollNames("Mutex", "void", "third", &reused);
        count(&reused, READ, 4);
    }
}

enum { WORKERS = 5, CELLS = 300 };

static char cells[CELLS];
static int ids[WORKERS], finished;

UNSEEN static void work(int *id)
{
    *id = tid();
    sem_post(&registered);
    usleep(20000);
    for (int cell = 0; cell < CELLS; cell++) {
        HPCxx_FuncProfiler profiler(SOLVE);

        count(&cells[cell], LOCK, 2);
    }
    __sync_fetch_and_add(&finished, 1);
}

/* Each worker ends in another way. Those that stay alive must not be waited for. */
static void *worker(void *id)
{
    long style = static_cast<int *>(id) - ids;

    if (style == 0) {
        HPCxx_ThProfiler profiler(WORKER);

        work(static_cast<int *>(id));
    } else {
        hpcxx_ProfileThreadInit(group);
        hpcxx_ProfileThreadInit(group);

        HPCxx_FuncProfiler profiler(WORKER);

        work(static_cast<int *>(id));
        if (style == 1)
            pthread_exit(NULL);
        if (style != 2)
            hpcxx_ProfileExitThread();
        if (style != 3)
            hpcxx_ProfileDecrChildren();
    }
    sem_wait(&never);
    return NULL;
}

static void threads()
{
    hpcxx_ProfileInit(group);

    HPCxx_ThProfiler profiler;

    for (int i = 0; i < WORKERS; i++)
        start(worker, &ids[i]);
    for (int i = 0; i < WORKERS; i++)
        sem_wait(&registered);
    hpcxx_ProfileWaitChildren();
    CHECK(__sync_fetch_and_add(&finished, 0) == WORKERS);
    for (int cell = 0; cell < CELLS; cell++)
        hpcxx_ProfileCollNames("Cell", "char", cell % 3 ? "odd" : "third", &cells[cell]);
    for (int i = 0; i < WORKERS; i++)
        printf("%d\n", ids[i]);
}

static void *brief(void *)
{
    HPCxx_ThProfiler profiler;

    hpcxx_ProfileWaitChildren(); /* not for itself */
    return NULL;
}

static void *slow(void *)
{
    HPCxx_ThProfiler profiler;

    sem_post(&registered);
    usleep(50000);
    __sync_fetch_and_add(&finished, 1);
    return NULL;
}

static void *endless(void *)
{
    HPCxx_ThProfiler profiler(WORKER);

    sem_post(&registered);
    sem_wait(&never);
    return NULL;
}

static void parent_decrements()
{
    int status;

    hpcxx_ProfileInit(1);
    pthread_join(start(brief), NULL);
    start(slow);
    sem_wait(&registered);
    hpcxx_ProfileDecrChildren(); /* for the one that was joined */
    hpcxx_ProfileWaitChildren();
    CHECK(__sync_fetch_and_add(&finished, 0) == 1);
    hpcxx_ProfileDecrChildren();

    start(endless);
    sem_wait(&registered);
    CHECK(hpcxx_ProfileIsFunctionTopLevel(3, WORKER));
    if (fork() == 0) {
        count(cells, LOCK, 1);
        hpcxx_ProfileWaitChildren();
        _exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
    hpcxx_ProfileDecrChildren();
    hpcxx_ProfileWaitChildren();
}

static void abrupt_end()
{
    HPCxx_FuncProfiler profiler(MAIN);

    hpcxx_ProfileCollNames("Row", "char", "cells", cells);
    count(cells, READ, 3);
    hpcxx_ProfileExit();
    _exit(0);
}

static void misuse()
{
    errno = EDOM;
    count(cells, HPCXX_MAX_COUNTERS, 2);
    count(cells, -1, 2);
    hpcxx_ProfileRegisterEvent(HPCXX_MAX_COUNTERS, "too high");
    hpcxx_ProfileRegisterEvent(20, NULL);
    hpcxx_ProfileSetCurrentNodeId(-1);
    hpcxx_ProfileDumpObjectEventNames();
    hpcxx_ProfileCollNames(NULL, "", NULL, 0);
    count(NULL, READ, 1);
    CHECK(errno == EDOM && hpcxx_ProfileThisNode() == 0 && hpcxx_ProfileGetEventCounter() == 0);

    HPCxx_FuncProfiler *first = new HPCxx_FuncProfiler(MAIN);
    HPCxx_FuncProfiler second(SOLVE);

    delete first;

    HPCxx_FuncProfiler third(TINY);
}

int main(int, char **argv)
{
    static const scenario scenarios[] = {
        SCENARIO(every_macro),       SCENARIO(functions),  SCENARIO(objects), SCENARIO(threads),
        SCENARIO(parent_decrements), SCENARIO(abrupt_end), SCENARIO(misuse)
    };

    sem_init(&registered, 0, 0);
    sem_init(&never, 0, 0);
    play(scenarios, COUNT_OF(scenarios), argv);
    return 0;
}
