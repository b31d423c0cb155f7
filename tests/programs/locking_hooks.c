/* A program whose own versions of the C library's functions take a lock, as those of UCX, of I/O
 * tools and of libfaketime do. Each lock and unlock in them is an event. */
#include "steps.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

enum { KEYS = 40, ROUNDS = 3000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local volatile int is_in_hook;
static volatile int has_begun;

/* A real hook would wait for itself here. */
static void begin_hook(void)
{
    if (is_in_hook++ && has_begun) {
        syscall(SYS_write, STDERR_FILENO, "a hook was entered again\n", 25);
        _exit(1);
    }
    if (has_begun)
        pthread_mutex_lock(&mutex);
}

static void end_hook(void)
{
    if (has_begun)
        pthread_mutex_unlock(&mutex);
    is_in_hook--;
}

#define HOOK(call)                                                                                 \
    begin_hook();                                                                                  \
    __auto_type result = (call);                                                                   \
    end_hook();                                                                                    \
    return result

#ifdef ALLOCATOR
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);

void *malloc(size_t size)
{
    HOOK(__libc_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    HOOK(__libc_calloc(count, size));
}

static void use_hooks(void)
{
    void *volatile memory = malloc(1);

    free(memory);
}
#else
int munmap(void *address, size_t size)
{
    HOOK((int)syscall(SYS_munmap, address, size));
}

int fstat(int fd, struct stat *status)
{
    HOOK((int)syscall(SYS_fstat, fd, status));
}

/* Its time stands still. */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    *time = (struct timespec){ .tv_sec = clock };
    HOOK(0);
}

static void use_hooks(void)
{
    struct timespec time;
    struct stat status;

    munmap(NULL, 0);
    fstat(STDIN_FILENO, &status);
    clock_gettime(CLOCK_MONOTONIC, &time);
}
#endif

/* Before any library starts. The values of later keys are kept in memory from calloc. */
static void use_up_keys(void)
{
    pthread_key_t key;

    for (int i = 0; i < KEYS; i++)
        pthread_key_create(&key, NULL);
}

#ifdef LATE_KEY
__attribute__((section(".preinit_array")))
#endif
__attribute__((used)) static void (*const early)(void) = use_up_keys;

/* Each round has call paths of its own, so that the library's tables grow and nothing is throttled.
 */
static int work(void *unused)
{
    char name[32];

    use_hooks();
    for (int i = 0; i < ROUNDS; i++) {
        snprintf(name, sizeof name, "round %d", i);
        unitrace_begin(name);
        use_hooks();
        take_steps(1);
        unitrace_end(name);
    }
    return unused != NULL;
}

static void create_unseen_thread(void)
{
    thrd_t thread;

    CHECK(thrd_create(&thread, work, NULL) == thrd_success);
    CHECK(thrd_join(thread, NULL) == thrd_success);
}

int main(void)
{
    has_begun = 1;
    work(NULL);
    create_unseen_thread();
    usleep(100000);
    return tell_steps();
}
