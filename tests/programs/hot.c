/* Usage: hot SCENARIO. A program with no instrumentation, for sampling. */
#include "check.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define SPIN(turns) for (volatile long turn = 0; turn < (turns); turn++)

enum { MILLISECOND = 1000000 };

static volatile sig_atomic_t signals[NSIG];
static char **arguments;
static long turns_between_readings = 200000;

static double cpu_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static APART void three_quarters(double seconds)
{
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        SPIN(turns_between_readings); /* the hottest line */
}

static APART void one_quarter(double seconds)
{
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        SPIN(turns_between_readings + 1);
}

/* Prints the processor time of both parts. Its frame has no fixed size. */
static APART void solve(int rounds)
{
    volatile char room[rounds];
    double larger = 0, start = cpu_seconds();

    for (room[0] = 0; room[0] < rounds; room[0]++) {
        larger -= cpu_seconds();
        three_quarters(0.45);
        larger += cpu_seconds();
        one_quarter(0.15);
    }
    printf("%f %f\n", larger, cpu_seconds() - start - larger);
}

/* A POSIX timer fires only when a tick finds its thread running. On a busy machine, a thread that
 * often reads its processor time is switched out at those readings, and so misses the ticks. */
static void shares(void)
{
    turns_between_readings = 20000000;
    solve(2);
}

static void *work(void *unused)
{
    sigset_t all, now;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    three_quarters(0.2);
    pthread_sigmask(SIG_BLOCK, NULL, &now);
    CHECK(sigismember(&now, SIGURG));
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){ 0 }) == -1);
    return unused;
}

static void threads(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, work, NULL);
    one_quarter(0.2);
    pthread_join(thread, NULL);
}

static void count(int number)
{
    signals[number]++;
}

static void *feed(void *fd)
{
    static char bytes[1 << 16];

    for (int i = 0; i < 100; i++)
        CHECK(write(*(int *)fd, bytes, sizeof bytes) == sizeof bytes);
    return NULL;
}

/* Nothing is cut short, and its own timer and signals work as ever. */
static void waits(void)
{
    static char bytes[1 << 24];
    FILE *zeros = fopen("/dev/zero", "r");
    struct sigaction action;
    pthread_t feeder;
    int ends[2];

    for (int i = 0; i < 300; i++) {
        one_quarter(0.0002);
        CHECK(nanosleep(&(struct timespec){ .tv_nsec = MILLISECOND / 10 }, NULL) == 0);
        CHECK(i % 10 || poll(NULL, 0, 1) == 0);
        CHECK(i % 10 || read(fileno(zeros), bytes, sizeof bytes) == sizeof bytes);
    }
    CHECK(pipe(ends) == 0 && pthread_create(&feeder, NULL, feed, &ends[1]) == 0);
    for (long left = 100L << 16; left > 0; CHECK(left >= 0))
        left -= read(ends[0], bytes, 1000);
    pthread_join(feeder, NULL);
    for (int number = 1; number < SIGRTMAX; number++) {
        CHECK(sigaction(number, NULL, &action) != 0 || number != SIGURG ||
              action.sa_handler == SIG_DFL);
        if (number != SIGSEGV && number != SIGBUS)
            signal(number, SIG_DFL);
    }
    signal(SIGPROF, count);
    setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = 20000 }, NULL);
    /* It only counts the kernel's ticks that find us running. */
    for (int i = 0; i < 100 && !signals[SIGPROF]; i++)
        three_quarters(0.1);
    CHECK(signals[SIGPROF] == 1);
    fclose(zeros);
}

static void own_signal(void)
{
    one_quarter(0.25);
    CHECK(signal(SIGURG, count) == SIG_DFL);
    three_quarters(0.25);
    raise(SIGURG);
    CHECK(signals[SIGURG] == 1);
}

static void awaited_signal(void)
{
    sigset_t one;

    sigemptyset(&one);
    sigaddset(&one, SIGURG);
    one_quarter(0.25);
    sigprocmask(SIG_BLOCK, &one, NULL);
    three_quarters(0.25);
    CHECK(sigtimedwait(&one, NULL, &(struct timespec){ 0 }) == -1 && errno == EAGAIN);
    kill(getpid(), SIGURG);
    CHECK(sigtimedwait(&one, NULL, &(struct timespec){ 0 }) == SIGURG);
}

static APART void in_handler(int number)
{
    one_quarter(0.1);
    count(number);
}

static APART void on_other_stack(void)
{
    three_quarters(0.1);
    count(0);
}

/* Its table says that its caller is at an address where there is no memory. */
void misleading(long turns);
#ifdef __aarch64__
__asm__(".text; .balign 4; .type misleading, %function; misleading: .cfi_startproc\n"
        ".cfi_def_cfa x1, 0; .cfi_offset x30, -8; mov x1, 0x7000\n"
        "1: subs x0, x0, 1; b.ne 1b; ret; .cfi_endproc; .size misleading, .-misleading");
#else
__asm__(
    ".text; .type misleading, @function; misleading: .cfi_startproc; .cfi_def_cfa %rax, 0\n"
    "mov $0x7000, %eax; 1: dec %rdi; jnz 1b; ret; .cfi_endproc; .size misleading, .-misleading");
#endif

static APART void descend(int depth) // NOLINT(misc-no-recursion)
{
    if (depth > 0)
        descend(depth - 1);
    else
        one_quarter(0.1);
    count(0);
}

static void odd_stacks(void)
{
    static char stack[1 << 17];
    ucontext_t here, there;

    signal(SIGUSR1, in_handler);
    raise(SIGUSR1);
    getcontext(&there);
    there.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
    there.uc_link = &here;
    makecontext(&there, on_other_stack, 0);
    swapcontext(&here, &there);
    misleading(200000000);
    descend(5000);
}

static void *work_briefly(void *unused)
{
    three_quarters(0.001);
    return unused;
}

static void short_threads(void)
{
    pthread_t thread;

    for (int i = 0; i < 320; i++)
        CHECK(pthread_create(&thread, NULL, work_briefly, NULL) == 0 &&
              pthread_join(thread, NULL) == 0);
}

/* It has room for the kernel's frame of a signal, and little more. */
static void small_stack(void)
{
    size_t guard = 1 << 16, size = 4864;
    char *memory =
        mmap(NULL, guard + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ucontext_t here, there;

    CHECK(mprotect(memory, guard, PROT_NONE) == 0 && cpu_seconds() > 0);
    getcontext(&there);
    there.uc_stack = (stack_t){ .ss_sp = memory + guard, .ss_size = size };
    there.uc_link = &here;
    makecontext(&there, on_other_stack, 0);
    swapcontext(&here, &there);
}

static void killed(void)
{
    solve(1);
    kill(getpid(), SIGKILL);
}

/* The C library's answers could be ours, so it asks the kernel. */
static int kernel_has_handler(int number)
{
    unsigned long action[8] = { 0 };

    CHECK(syscall(SYS_rt_sigaction, number, NULL, action, 8) == 0);
    return action[0] != (unsigned long)SIG_DFL;
}

static void no_signal(void)
{
    sigset_t all, pending;

    CHECK(!kernel_has_handler(SIGURG) && !kernel_has_handler(SIGPROF));
    signal(SIGURG, count);
    three_quarters(0.15);
    raise(SIGURG);
    CHECK(signals[SIGURG] == 1);
    sigfillset(&all);
    sigemptyset(&pending);
    CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, 8) == 0);
    one_quarter(0.15);
    CHECK(syscall(SYS_rt_sigpending, &pending, 8) == 0 && sigisemptyset(&pending));
}

static void *compete(void *unused)
{
    three_quarters(0.2);
    return unused;
}

static APART void nap(void)
{
    CHECK(usleep(200000) == 0);
    count(0);
}

/* It sleeps, and then two threads share one core. It has no child and no new descriptor. */
static void off_core(void)
{
    int lowest = dup(0);
    pthread_t thread;
    cpu_set_t one;

    close(lowest);
    nap();
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    CHECK(pthread_create(&thread, NULL, compete, NULL) == 0);
    one_quarter(0.2);
    pthread_join(thread, NULL);
    CHECK(wait(NULL) == -1 && errno == ECHILD && dup(0) == lowest);
    puts("done");
}

static void filter_perf(unsigned answer)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, answer),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = { COUNT_OF(rules), rules };

    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) == 0);
}

/* Starts the rest of its command line in a sandbox, which answers perf_event_open as the first word
 * says. */
static void sandbox(void)
{
    filter_perf(strcmp(arguments[0], "refuse") == 0 ? SECCOMP_RET_ERRNO | EACCES
                : strcmp(arguments[0], "trap") == 0 ? SECCOMP_RET_TRAP
                : strcmp(arguments[0], "kill") == 0 ? SECCOMP_RET_KILL_PROCESS
                                                    : SECCOMP_RET_ALLOW);
    execvp(arguments[1], arguments + 1);
    abort();
}

static void without_perf(void)
{
    filter_perf(SECCOMP_RET_ERRNO | EACCES);
    execvp(arguments[0], arguments);
    abort();
}

static void late_sandbox(void)
{
    one_quarter(0.1);
    filter_perf(SECCOMP_RET_KILL_PROCESS);
    off_core();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = { SCENARIO(shares),         SCENARIO(threads),
                                                 SCENARIO(waits),          SCENARIO(own_signal),
                                                 SCENARIO(awaited_signal), SCENARIO(odd_stacks),
                                                 SCENARIO(killed),         SCENARIO(short_threads),
                                                 SCENARIO(small_stack),    SCENARIO(no_signal),
                                                 SCENARIO(off_core),       SCENARIO(sandbox),
                                                 SCENARIO(without_perf),   SCENARIO(late_sandbox) };

    CHECK(argc >= 2);
    arguments = argv + 2;
    play(scenarios, COUNT_OF(scenarios), argv);
    return 0;
}
