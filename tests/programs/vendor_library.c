/* Does, when it is loaded, what the libraries of GPUs do, and then says so on stderr. */
#include <ctype.h>
#include <dlfcn.h>
#include <pthread.h>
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

    fprintf(stderr, "vendor: %s\n", driver && result && ended == KEYS ? "started" : "failed");
}
