/* Prints what a library that PAPI loads could have changed in the program. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    pthread_key_t key;

    pthread_key_create(&key, NULL);
    printf("%s, %s, %s\n", getenv("OF_THE_PROGRAM"),
           pthread_getspecific(key) ? "used key" : "new key",
           dlopen("libvendor.so", RTLD_NOW | RTLD_NOLOAD) ? "a further library" : "same libraries");
    return 0;
}
