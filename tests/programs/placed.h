/* For placed.c. Its first function lies in a header, which libbfd 2.40 gets wrong in DWARF 5. */
#include <pthread.h>

extern pthread_spinlock_t lock;

__attribute__((noinline)) static void in_header(void)
{
    pthread_spin_lock(&lock); /* in the header */
    pthread_spin_unlock(&lock);
}

__attribute__((always_inline)) static inline void inner(void)
{
    pthread_spin_lock(&lock); /* inner */
    pthread_spin_unlock(&lock);
}
