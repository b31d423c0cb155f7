/* Takes a lock once in a header, and three times in a function that is inlined twice over. */
#include "placed.h"

pthread_spinlock_t lock;

__attribute__((always_inline)) static inline void outer(int rounds)
{
    for (int i = 0; i < rounds; i++)
        inner(); /* by outer */
}

int main(int count, char **words)
{
    (void)words;
    pthread_spin_init(&lock, 0);
    in_header();
    outer(count + 2); /* by main */
    return 0;
}
