/* Threads and locks of every kind, without MPI. */
#include "handshakes.h"

#include <errno.h>
#include <pthread.h>
#include <threads.h>
#include <unistd.h>
#include <unitrace.h>

enum { ROUNDS = 50, WORKERS = 3 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_spinlock_t spinlock;
static pthread_barrier_t barrier;
static int turn;

static pthread_t spawn(void *(*start)(void *), void *argument)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, start, argument) == 0);
    return thread;
}

static void *result_of(pthread_t thread)
{
    void *result;

    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

static void *take_turns(void *argument)
{
    for (int round = 0; round < ROUNDS; round++) {
        pthread_mutex_lock(&mutex);
        while (turn % WORKERS != *(int *)argument)
            pthread_cond_wait(&condition, &mutex);
        turn++;
        pthread_cond_broadcast(&condition);
        pthread_mutex_unlock(&mutex);
        pthread_rwlock_rdlock(&rwlock);
        pthread_rwlock_unlock(&rwlock);
        pthread_rwlock_wrlock(&rwlock);
        pthread_rwlock_unlock(&rwlock);
        pthread_spin_lock(&spinlock);
        pthread_spin_unlock(&spinlock);
        pthread_barrier_wait(&barrier);
    }
    return argument;
}

static void locks(void)
{
    static int numbers[WORKERS] = { 0, 1, 2 };
    pthread_t threads[WORKERS];

    pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE);
    pthread_barrier_init(&barrier, NULL, WORKERS);
    for (int i = 0; i < WORKERS; i++)
        threads[i] = spawn(take_turns, &numbers[i]);
    for (int i = 0; i < WORKERS; i++)
        CHECK(result_of(threads[i]) == &numbers[i]);
    CHECK(turn == ROUNDS * WORKERS);
}

static void *die_holding(void *lock)
{
    pthread_mutex_lock(lock);
    return NULL;
}

static void failing_locks(void)
{
    pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    pthread_mutex_t robust;
    pthread_mutexattr_t attributes;
    const struct timespec past = { 1, 0 };

    CHECK(pthread_mutex_lock(&recursive) == 0 && pthread_mutex_trylock(&recursive) == 0);
    CHECK(pthread_mutex_unlock(&recursive) == 0);
    CHECK(pthread_mutex_unlock(&recursive) == 0);
    CHECK(pthread_mutex_unlock(&checked) == EPERM && pthread_mutex_timedlock(&checked, &past) == 0);
    CHECK(pthread_mutex_lock(&checked) == EDEADLK && pthread_mutex_trylock(&checked) == EBUSY);
    CHECK(pthread_cond_timedwait(&condition, &checked, &past) == ETIMEDOUT);
    CHECK(pthread_mutex_unlock(&checked) == 0);

    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &attributes);
    result_of(spawn(die_holding, &robust));
    CHECK(pthread_mutex_lock(&robust) == EOWNERDEAD && pthread_mutex_consistent(&robust) == 0);
    CHECK(pthread_mutex_unlock(&robust) == 0);
}

static void *exit_inside(void *argument)
{
    unitrace_begin("exits");
    pthread_exit(argument);
}

static void clean_up(void *lock)
{
    UNITRACE_SCOPE("cleanup");
    pthread_mutex_unlock(lock);
}

static void *wait_for_ever(void *argument)
{
    unitrace_begin("waits");
    pthread_mutex_lock(&mutex);
    pthread_barrier_wait(&barrier);
    pthread_cleanup_push(clean_up, &mutex);
    while (turn == 0)
        pthread_cond_wait(&condition, &mutex);
    pthread_cleanup_pop(1);
    return argument;
}

/* Returns once the thread is in its wait. */
static pthread_t spawn_waiter(void)
{
    pthread_t thread = spawn(wait_for_ever, NULL);

    pthread_barrier_wait(&barrier);
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    return thread;
}

static void endings(void)
{
    pthread_attr_t too_large;
    pthread_t thread;

    pthread_barrier_init(&barrier, NULL, 2);
    CHECK(result_of(spawn(exit_inside, &turn)) == &turn);
    thread = spawn_waiter();
    CHECK(pthread_cancel(thread) == 0 && result_of(thread) == PTHREAD_CANCELED);
    CHECK(pthread_detach(spawn_waiter()) == 0);
    pthread_attr_init(&too_large);
    pthread_attr_setstacksize(&too_large, (size_t)1 << 50);
    CHECK(pthread_create(&thread, &too_large, exit_inside, NULL) != 0);
}

static int c11_thread(void *argument)
{
    UNITRACE_SCOPE("unseen");
    return argument != NULL;
}

/* glibc starts these without going through pthread_create's symbol. */
static void unseen(void)
{
    thrd_t thread;

    CHECK(thrd_create(&thread, c11_thread, NULL) == thrd_success);
    CHECK(thrd_join(thread, NULL) == thrd_success);
}

static void *short_task(void *argument)
{
    UNITRACE_SCOPE("task");
    return argument;
}

static void one_after_another(void)
{
    for (int i = 0; i < 2000; i++)
        result_of(spawn(short_task, NULL));
}

static void *meet(void *argument)
{
    pthread_barrier_wait(&barrier);
    return short_task(argument);
}

static void all_at_once(void)
{
    static pthread_t threads[1100];

    pthread_barrier_init(&barrier, NULL, COUNT_OF(threads));
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = spawn(meet, NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        result_of(threads[i]);
}

static void *keep_recording(void *argument)
{
    pthread_barrier_wait(&barrier);
    while (turn == 0)
        short_task(argument);
    return argument;
}

static void busy_at_exit(void)
{
    pthread_barrier_init(&barrier, NULL, WORKERS + 1);
    for (int i = 0; i < WORKERS; i++)
        spawn(keep_recording, NULL);
    pthread_barrier_wait(&barrier);
    usleep(1000);
}

static void *outlive_main(void *argument)
{
    while (state_of(getpid()) != 'Z')
        usleep(1000);
    return short_task(argument);
}

static void main_ends_first(void)
{
    spawn(outlive_main, NULL);
    pthread_exit(NULL);
}

static void *hold_a_while(void *waiter)
{
    pthread_mutex_lock(&mutex);
    pthread_barrier_wait(&barrier);
    await_thread(waiter);
    pthread_mutex_unlock(&mutex);
    return NULL;
}

/* A million uncontended locks, then one that has to wait. */
static void frequent_locks(void)
{
    for (int i = 0; i < 1000000; i++) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
    pthread_barrier_init(&barrier, NULL, 2);

    struct waiter waiter = { 0 };
    pthread_t holder = spawn(hold_a_while, &waiter);

    pthread_barrier_wait(&barrier);
    announce_thread(&waiter);
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    result_of(holder);
}

#ifdef __x86_64__
/* Programs from before glibc 2.3.2 have condition variables of another layout. */
__asm__(".symver old_cond_init, pthread_cond_init@GLIBC_2.2.5\n"
        ".symver old_cond_signal, pthread_cond_signal@GLIBC_2.2.5");
int old_cond_init(void *, const void *);
int old_cond_signal(void *);

static void old_conditions(void)
{
    pthread_cond_t old;

    CHECK(old_cond_init(&old, NULL) == 0 && old_cond_signal(&old) == 0);
    CHECK(pthread_cond_broadcast(&condition) == 0);
}
#endif

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(locks),          SCENARIO(failing_locks),     SCENARIO(endings),
        SCENARIO(unseen),         SCENARIO(one_after_another), SCENARIO(all_at_once),
        SCENARIO(busy_at_exit),   SCENARIO(main_ends_first),   SCENARIO(frequent_locks),
#ifdef __x86_64__
        SCENARIO(old_conditions),
#endif
    };

    (void)argc;
    play(scenarios, COUNT_OF(scenarios), argv);
    return 0;
}
