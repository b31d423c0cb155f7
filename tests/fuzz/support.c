#include "support.h"

#include "base/files.h"
#include "spool/format.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char top[PATH_MAX], paths[16][PATH_MAX];
static size_t path_count;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type;
    return place->level > 0 ? remove(path) : 0;
}

static void remove_top(void)
{
    scratch_clear();
    rmdir(top);
}

void scratch_clear(void)
{
    if (!top[0]) {
        const char *parent = getenv("TMPDIR");

        REQUIRE(ut_path_format(top, "%s/unitrace-fuzz-XXXXXX", parent ? parent : "/tmp"));
        REQUIRE(mkdtemp(top));
        atexit(remove_top);
    }
    REQUIRE(nftw(top, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
    path_count = 0;
}

const char *scratch_path(const char *name)
{
    REQUIRE(top[0] && path_count < UT_COUNT_OF(paths));
    REQUIRE(ut_path_format(paths[path_count], "%s/%s", top, name));
    return paths[path_count++];
}

const char *scratch_directory(const char *name)
{
    const char *path = scratch_path(name);

    REQUIRE(ut_make_directories(path));
    return path;
}

const char *scratch_file(const char *name, const void *data, size_t size)
{
    const char *path = scratch_path(name);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);

    REQUIRE(fd >= 0 && ut_write_at(fd, data, size, 0));
    close(fd);
    return path;
}

size_t mutate_numbers(uint8_t *data, size_t size, size_t most, unsigned seed, size_t step)
{
    size_t width = rand_r(&seed) % 3 == 0 ? 8 : 4;

    if (size < width || rand_r(&seed) % 4 == 0)
        return LLVMFuzzerMutate(data, size, most);

    uint8_t *at = data + (size_t)rand_r(&seed) % (size - width + 1) / step * step;
    uint64_t old = 0, sign = UINT64_C(1) << (8 * width - 1), chance = (uint64_t)rand_r(&seed);

    memcpy(&old, at, width);

    const uint64_t values[] = {
        0,        chance % 32,   chance % 256,
        old + 1,  old - 1,       sign,
        sign - 1, ~(chance % 2), old ^ UINT64_C(1) << chance % (8 * width)
    };

    memcpy(at, &values[(size_t)rand_r(&seed) % UT_COUNT_OF(values)], width);
    return size;
}

/* AddressSanitizer sees neither overruns nor leaks in mapped pages, so here they are on the heap.
 */
void *__wrap_ut_pages_alloc(size_t size)
{
    return calloc(size, 1);
}

void __wrap_ut_pages_free(void *pages, size_t size)
{
    (void)size;
    free(pages);
}

enum { LARGEST = 1 << 20, MOST_ZEROS = 2 * UT_WINDOW_BYTES };

void unpack(struct ut_cursor input, struct ut_bytes *files)
{
    while (input.left > 0 && files->size < LARGEST) {
        size_t size = ut_cursor_u32(&input), zeros = ut_cursor_u32(&input);

        size = UT_MIN(size, input.left);
        ut_bytes_put(files, ut_cursor_take(&input, size), size);
        ut_bytes_extend(files, zeros % MOST_ZEROS);
    }
}
