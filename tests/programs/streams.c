/* Usage: streams SCENARIO. Each makes so many calls on streams that they are throttled. */
#include "check.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

enum { MANY = 50000 };

/* Every call comes from one place. */
static __attribute__((noinline)) void put_many(FILE *file)
{
    for (int i = 0; i < MANY; i++)
        CHECK(fputc('x', file) == 'x');
}

static void write_lines(const char *name)
{
    FILE *file = fopen(name, "w");
    char line[] = "a line\n";

    __asm__ volatile("" : : "r"(line) : "memory"); /* so that fputs stays fputs */
    for (int i = 0; i < MANY; i++)
        CHECK(fputs(line, file) >= 0);
    for (int i = 0; i < MANY; i++)
        CHECK(fwrite(line, 7, 1, file) == 1);
    fclose(file);
}

static void every_family(void)
{
    char text[BUFSIZ], *line = NULL;
    size_t room = 0;

    write_lines("lines");

    FILE *file = fopen("lines", "r");

    errno = EDOM;
    while (fgets(text, sizeof text, file))
        continue;
    rewind(file);
    while (getline(&line, &room, file) > 0)
        continue;
    rewind(file);
    while (fread(text, 1, 10, file) > 0)
        continue;
    rewind(file);
    for (int byte; (byte = getc(file)) != EOF;)
        CHECK(ungetc(byte, file) == byte && fgetc(file) == byte);
    CHECK(errno == EDOM);
    fclose(file);
    free(line);
}

/* One stream, or at least its address, stands for one thing after the other. */
static void changing_files(void)
{
    static char memory[2 * MANY];
    FILE *file = NULL;

    for (int step = 0; step < 6; step++) {
        if (step == 0) {
            file = fopen("first", "w");
        } else if (step == 1) {
            file = freopen("reopened", "w", file);
        } else if (step == 2) {
            CHECK(fflush(file) == 0 && dup2(creat("copied", 0600), fileno(file)) >= 0);
        } else {
            fclose(file);
            file = step == 3   ? fopen("next", "w")
                   : step == 4 ? fmemopen(memory, sizeof memory, "w")
                               : fopen("last", "w");
        }
        put_many(file);
    }
    fclose(file);
}

static void forks(void)
{
    FILE *file = fopen("both", "w");
    pid_t child = -1;

    for (int round = 0; round < 2; round++) {
        put_many(file);
        fflush(file);
        if (round == 0 && (child = fork()) > 0)
            CHECK(waitpid(child, NULL, 0) == child);
    }
    fclose(file);
}

static void *put_in_thread(void *file)
{
    put_many(file);
    return NULL;
}

static void *get_in_thread(void *file)
{
    for (char text[BUFSIZ]; fgets(text, sizeof text, file);)
        continue;
    return NULL;
}

static void in_two_threads(void *(*work)(void *), FILE *file)
{
    pthread_t thread;

    pthread_create(&thread, NULL, work, file);
    work(file);
    pthread_join(thread, NULL);
    fclose(file);
}

static void shared(void)
{
    in_two_threads(put_in_thread, fopen("letters", "w"));
    write_lines("lines");
    in_two_threads(get_in_thread, fopen("lines", "r"));
}

static void unbuffered(void)
{
    FILE *file = fopen("letters", "w");

    setvbuf(file, NULL, _IONBF, 0);
    put_many(file);
    fclose(file);
}

static ssize_t pass_on(void *fd, const char *data, size_t size)
{
    return write(*(int *)fd, data, size);
}

static void unusual(void)
{
    int fd = creat("cookie", 0600);
    char *text;
    size_t size;
    FILE *cookie = fopencookie(&fd, "w", (cookie_io_functions_t){ .write = pass_on });
    FILE *memory = open_memstream(&text, &size), *wide = fopen("wide", "w");

    errno = EDOM;
    put_many(cookie);
    put_many(memory);
    CHECK(errno == EDOM && fclose(cookie) == 0 && fclose(memory) == 0 && size == MANY);
    free(text);
    for (int i = 0; i < MANY; i++)
        CHECK(fputwc(L'x', wide) == L'x' && fwrite("no", 1, 2, wide) == 0);
    CHECK(fwide(wide, 0) > 0 && fclose(wide) == 0 && close(STDOUT_FILENO) == 0);
    errno = EDOM;
    CHECK(printf("%d", 1) == 1);
    errno = EDOM;
    CHECK(printf("%d", 2) == 1 && errno == EDOM && fflush(stdout) == EOF && errno == EBADF);
}

/* The calls come from one place, and the few large ones take nearly all of the time. */
static void small_then_large(void)
{
    static char block[1 << 18];
    FILE *file = fopen("/dev/zero", "r");

    for (volatile int i = 0; i < MANY; i++)
        CHECK(fread(block, i < MANY - 20000 ? 1 : sizeof block, 1, file) == 1);
    fclose(file);
}

static void scan_input(void)
{
    for (int number; scanf("%d ", &number) == 1;)
        continue;
}

/* All buffers look alike, and some calls take more than one of them. */
static void scan_among_others(void)
{
    static char block[3 * BUFSIZ];
    FILE *file = fopen("zeros", "w+");
    int number;

    for (int i = 0; i < 10 * MANY; i++)
        fputs("0 ", file);
    fclose(file);
    file = fopen("zeros", "r");
    for (int i = 1; fscanf(file, "%d", &number) == 1; i++) {
        if (i % 5000 == 0)
            CHECK(fread(block, 1, sizeof block, file) > 0 || feof(file));
        else if (i % 7001 == 0)
            CHECK(fscanf(file, "%20000c", block) != 0);
        else if (i % 100 == 0)
            CHECK(fgetc(file) == ' ' && ungetc('\n', file) == '\n');
    }
    fclose(file);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(every_family), SCENARIO(changing_files),    SCENARIO(forks),
        SCENARIO(shared),       SCENARIO(unbuffered),        SCENARIO(unusual),
        SCENARIO(scan_input),   SCENARIO(scan_among_others), SCENARIO(small_then_large),
    };

    CHECK(argc == 2);
    play(scenarios, COUNT_OF(scenarios), argv);
    return 0;
}
