/* Usage: files SCENARIO [LINE]. With -DWITH_MPI each rank plays it, and prints the line last. */
#include "check.h"
#include "newer_glibc.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static char block[1 << 20];
static int rank;

static void with_descriptors(void)
{
    struct iovec parts[] = { { block, 100 }, { block, 23 } };
    int fd = open("plain <&> \"data\"", O_RDWR | O_CREAT | O_TRUNC, 0600);

    for (int i = 0; i < 10; i++)
        CHECK(write(fd, block, 1000) == 1000); /* ten times */
    CHECK(pwrite(fd, block, 500, 20000) == 500 && writev(fd, parts, 2) == 123);
    CHECK(pwritev(fd, parts, 2, 7) == 123 && fsync(fd) == 0 && lseek(fd, 5, SEEK_SET) == 5);
    CHECK(read(fd, block, 77) == 77 && pread(fd, block, 5000, 20000) == 500);
    CHECK(readv(fd, parts, 2) == 123 && preadv(fd, parts, 1, 0) == 100);

    int copy = dup(fd);

    CHECK(dprintf(fd, "%d", 1234) == 4);

    CHECK(close(fd) == 0 && write(copy, block, 9) == 9);
    CHECK(dup2(creat("other", 0600), copy) == copy && write(copy, block, 31) == 31);
    CHECK(read(copy, block, 1) == -1 && errno == EBADF);
    CHECK(close(copy) == 0 && unlink("other") == 0);
    CHECK(open("missing", O_RDONLY) == -1 && errno == ENOENT);
}

static void with_streams(void)
{
    FILE *file = fopen("text", "w");
    char *line = NULL, word[32];
    size_t room = 0;
    int number;

    for (int i = 0; i < 1000; i++)
        fprintf(file, "%d is a number\n", i);
    fputs("the end\n", file);
    fputc('\n', file);
    CHECK(fwrite(block, 10, 900, file) == 900 && fflush(file) == 0 && fclose(file) == 0);
    file = fopen("./text", "r");
    for (int i = 0; i < 500; i++)
        CHECK(fscanf(file, "%d is a %31s", &number, word) == 2 && number == i);
    CHECK(fgetc(file) == '\n' && fgets(word, sizeof word, file) && getline(&line, &room, file) > 0);
    CHECK(ungetc(fgetc(file), file) != EOF);
    while (fread(block, 1, 777, file) > 0)
        continue;
    fclose(file);
    free(line);

    file = fmemopen(word, sizeof word, "w");
    errno = EDOM;
    CHECK(fprintf(file, "%d", number) == 3 && fclose(file) == 0 && errno == EDOM);
}

/* Neither is a file, though they get the numbers that files had. */
static void with_others(void)
{
    int ends[2];

    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    CHECK(write(ends[0], block, 5) == 5 && read(ends[1], block, 5) == 5);
    close(ends[0]);
    close(ends[1]);

    int fd = open("kept", O_WRONLY | O_CREAT, 0600),
        second = open("second", O_WRONLY | O_CREAT, 0600);
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)

    if (child == 0) {
        dup2(second, fd); // NOLINT(clang-analyzer-unix.Vfork)
        _exit(0);
    }
    CHECK(waitpid(child, NULL, 0) == child && write(fd, block, 13) == 13);
    closefrom(fd);
    CHECK(pipe(ends) == 0 && write(ends[1], block, 5) == 5 && read(ends[0], block, 5) == 5);
}

static void all_kinds(void)
{
    with_descriptors();
    with_streams();
    with_others();
    printf("%s\n", "done");
}

static void crumbs(void)
{
    int fd = creat("crumbs", 0600);

    for (int i = 0; i < 50000; i++)
        CHECK(write(fd, block, 8) == 8); /* a crumb */
    close(fd);
}

static void letters(void)
{
    FILE *file = fopen("letters", "w");

    for (int i = 0; i < 300000; i++)
        fputc('x', file);
    fclose(file);
}

static void flushed_lines(void)
{
    FILE *file = fopen("crumbs", "w");

    for (int i = 0; i < 50000; i++) {
        fputs("a line.\n", file);
        fflush(file); /* each line */
    }
    fclose(file);
}

static void *scan(void *file)
{
    for (int number; fscanf(file, "%d ", &number) == 1;)
        continue;
    return NULL;
}

static void shared_stream(void)
{
    FILE *file = fopen("numbers", "w+");
    pthread_t thread;

    for (int i = 0; i < 50000; i++)
        fprintf(file, "%d\n", 1000 + i % 9000);
    rewind(file);
    pthread_create(&thread, NULL, scan, file);
    scan(file);
    pthread_join(thread, NULL);
    fclose(file);
}

static void many_files(void)
{
    for (int i = 0; i < 10100; i++) {
        char name[32];

        snprintf(name, sizeof name, "file-%d", i);

        int fd = creat(name, 0600);

        CHECK(write(fd, block, 3) == 3 && close(fd) == 0 && unlink(name) == 0);
    }
}

static void killed(void)
{
    with_descriptors();
    kill(getpid(), SIGKILL);
}

/* For a fixed time, since any fixed amount is too brief for a finding on some machine. */
static void write_much(void)
{
    char name[32];

    snprintf(name, sizeof name, "part-%d", rank);

    int fd = creat(name, 0600);
    clock_t end = clock() + CLOCKS_PER_SEC / 4;

    for (int i = 0; clock() < end; i++)
        CHECK(pwrite(fd, block, sizeof block, i % 8 * (off_t)sizeof block) == sizeof block);
    close(fd);
}

static void alone(void)
{
    if (rank == 1)
        write_much();
}

#ifdef WITH_MPI
__attribute__((noinline)) static void write_log(void)
{
    int fd = creat("log", 0600);

    for (clock_t end = clock() + CLOCKS_PER_SEC / 8; clock() < end;)
        CHECK(pwrite(fd, block, sizeof block, 0) == sizeof block);
    CHECK(close(fd) == 0);
}

static void alone_twice(void)
{
    alone();
    if (rank == 1)
        write_log();
    MPI_Barrier(MPI_COMM_WORLD);
}

static void through_mpi(void)
{
    MPI_File file;

    MPI_File_open(MPI_COMM_WORLD, "shared data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                  &file);
    MPI_File_write_at(file, rank * 4000L, block, 4000, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, rank * 4000L, block, 300, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}
#endif

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(all_kinds),     SCENARIO(crumbs),        SCENARIO(letters),
        SCENARIO(killed),        SCENARIO(write_much),    SCENARIO(alone),
        SCENARIO(flushed_lines), SCENARIO(shared_stream), SCENARIO(many_files),
#ifdef WITH_MPI
        SCENARIO(through_mpi),   SCENARIO(alone_twice)
#endif
    };

    CHECK(argc >= 2);
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    play(scenarios, COUNT_OF(scenarios), argv);
#ifdef WITH_MPI
    MPI_Finalize();
    if (argc > 2)
        puts(argv[2]);
#endif
    return 0;
}
