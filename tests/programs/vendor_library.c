/* Does, when it is loaded, what the libraries of GPUs do, and then says so on stderr. */
#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* More than a thread has room for without malloc. */
enum { KEYS = 40 };

static pthread_key_t keys[KEYS];
static int ended;

static void count_end(void *value)
{
    ended += value == keys;
}

static void *use_keys(void *letter)
{
    for (int i = 0; i < KEYS; i++)
        pthread_setspecific(keys[i], keys);
    return isalpha(*(char *)letter) ? letter : NULL;
}

/* The program must not get other numbers because of a device, nor pass it on to its children. */
static bool is_out_of_the_way(int device)
{
    return device >= 100 && fcntl(device, F_GETFD) == FD_CLOEXEC;
}

static bool open_devices(void)
{
    /* With _FORTIFY_SOURCE, flags that are no constant lead to other functions. */
    volatile int flags = O_RDWR;

    return is_out_of_the_way(open("/dev/zero", O_RDWR)) &&
           is_out_of_the_way(open64("/dev/zero", O_RDWR)) &&
           is_out_of_the_way(open("/dev/zero", flags)) &&
           is_out_of_the_way(open64("/dev/zero", flags)) && open("/dev/zero/no", O_RDWR) == -1 &&
           errno == ENOTDIR;
}

__attribute__((constructor)) static void start(void)
{
    pthread_t thread;
    void *result = NULL;

    for (int i = 0; i < KEYS; i++)
        pthread_key_create(&keys[i], count_end);
    use_keys("a");
    if (pthread_create(&thread, NULL, use_keys, "b") == 0)
        pthread_join(thread, &result);
    setenv("OF_THE_PROGRAM", "changed", 1);
    printf("banner\n");
    fflush(stdout);

    /* Only this library's run path leads to it. */
    void *driver = dlopen("libdriver.so", RTLD_NOW | RTLD_GLOBAL);

    fprintf(stderr, "vendor: %s\n",
            driver && result && ended == KEYS && open_devices() ? "started" : "failed");
}
