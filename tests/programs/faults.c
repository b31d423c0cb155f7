/* Page faults that are known from the program's own arithmetic. */
#include "check.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unitrace.h>

#define KEPT __attribute__((noinline)) static

static sem_t has_touched;

KEPT void touch(size_t pages)
{
    size_t page = (size_t)getpagesize();
    volatile char *memory =
        mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        memory[i * page] = 1;
    munmap((void *)memory, pages * page);
}

KEPT void few(void)
{
    touch(300);
}

KEPT void many(void)
{
    touch(3000);
}

/* Makes the library fill hundreds of pages with names, paths and events. */
KEPT void idle(void)
{
    char name[] = "region aaa";

    for (int i = 0; i < 5000; i++) {
        name[7] = (char)('a' + i % 20);
        name[8] = (char)('a' + i / 20 % 20);
        name[9] = (char)('a' + i / 400);
        unitrace_begin(name);
        unitrace_end(name);
    }
}

static void callers(void)
{
    unitrace_totals totals;

    few();
    many();
    idle();
    CHECK(unitrace_path_totals(unitrace_path_current(), &totals));
    for (uint32_t i = 0; i < totals.event_count; i++)
        printf("%s %lu\n", totals.events[i].name, (unsigned long)totals.events[i].inclusive);
}

static void *ending(void *unused)
{
    few();
    return unused;
}

/* It has no event after its faults. */
UNSEEN static void *staying(void *unused)
{
    static volatile char memory[1000][4096];

    for (size_t i = 0; i < COUNT_OF(memory); i++)
        memory[i][0] = 1;
    sem_post(&has_touched);
    pause();
    return unused;
}

static void threads(void)
{
    pthread_t thread;

    sem_init(&has_touched, 0, 0);
    pthread_create(&thread, NULL, ending, NULL);
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, staying, NULL);
    sem_wait(&has_touched);
}

static void naps(void)
{
    for (int i = 0; i < 50; i++)
        usleep(100);
}

static void *lock_once(void *unused)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static atomic_bool has_looked;

static void *open_and_close(void *unused)
{
    while (!has_looked)
        close(open("/dev/null", O_RDONLY));
    return unused;
}

static void *look_at_counters(void *unused)
{
    int counters = 0;

    lock_once(NULL);
    for (int fd = 0; fd < 200; fd++) {
        char path[32], target[32] = "";

        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
        if (readlink(path, target, sizeof target - 1) > 0 && strstr(target, "perf_event")) {
            CHECK(fd >= 100 && fcntl(fd, F_GETFD) == FD_CLOEXEC);
            counters++;
        }
    }
    CHECK(counters >= 2); /* this thread's and the main thread's */
    return unused;
}

/* Threads start to count while another one takes and frees the lowest number. */
static void opening(void)
{
    pthread_t opener, looker;

    pthread_create(&opener, NULL, open_and_close, NULL);
    for (int i = 0; i < 200; i++) {
        pthread_create(&looker, NULL, look_at_counters, NULL);
        pthread_join(looker, NULL);
    }
    has_looked = true;
    pthread_join(opener, NULL);
}

/* Its own files get the numbers that PAPI had. */
static void closing(void)
{
    pthread_t thread;
    int own[400];
    char first;

    CHECK(system("! ls -l /proc/self/fd | grep -q perf_event") == 0);
    for (int fd = 3; fd < 400; fd++)
        close(fd);
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        own[i] = memfd_create("own", 0);
        CHECK(pwrite(own[i], "untouched", 9, 0) == 9);
    }
    pthread_create(&thread, NULL, lock_once, NULL);
    pthread_join(thread, NULL);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        CHECK(lseek(own[i], 0, SEEK_CUR) == 0 && read(own[i], &first, 1) == 1 && first == 'u');
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = { SCENARIO(callers), SCENARIO(threads),
                                                 SCENARIO(naps), SCENARIO(opening),
                                                 SCENARIO(closing) };

    (void)argc;
    play(scenarios, COUNT_OF(scenarios), argv);
    return 0;
}
