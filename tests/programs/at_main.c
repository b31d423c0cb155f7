/* Preloaded into a program whose first argument is "?", it lists the libraries and the signal
 * handlers in place of running main. */
#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>

typedef int main_function(int, char **, char **);

static int print_library(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    printf("%s\n", info->dlpi_name);
    return 0;
}

static int describe(int argc, char **argv, char **environment)
{
    (void)argc, (void)argv, (void)environment;
    dl_iterate_phdr(print_library, NULL);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;

        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL)
            printf("signal %d is %s\n", number,
                   action.sa_handler == SIG_IGN ? "ignored" : "caught");
    }
    return 0;
}

int __libc_start_main(main_function *program, int argc, char **argv, void *init, void *fini,
                      void *loader_fini, void *stack_end)
{
    __typeof__(&__libc_start_main) real = (__typeof__(real))dlsym(RTLD_NEXT, "__libc_start_main");

    return real(argc > 1 && argv[1][0] == '?' ? describe : program, argc, argv, init, fini,
                loader_fini, stack_end);
}
