/* A library that keeps its lock whole across a fork, and says so before unitrace is set up. */
#include <pthread.h>

static pthread_spinlock_t lock;

static void take(void)
{
    pthread_spin_lock(&lock);
}

static void drop(void)
{
    pthread_spin_unlock(&lock);
}

void use(void)
{
    take();
    drop();
}

__attribute__((constructor)) static void set_up(void)
{
    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    pthread_atfork(take, drop, drop);
}
