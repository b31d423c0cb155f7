#include "base/vector.h"

void *ut_vector_extend(void *items, size_t *count, size_t *capacity, bool *failed, size_t item_size,
                       size_t more)
{
    char *data;
    size_t size;

    memcpy(&data, items, sizeof data);
    if (*failed || __builtin_mul_overflow(more, item_size, &size) || size > SIZE_MAX / 4) {
        *failed = true;
        return NULL;
    }
    if (!data || more > *capacity - *count) {
        size_t larger =
            UT_MAX(ut_next_capacity(*capacity, item_size), *count + more + 64 / item_size + 1);

        if (!(data = realloc(data, larger * item_size))) {
            *failed = true;
            return NULL;
        }
        memcpy(items, &data, sizeof data);
        *capacity = larger;
    }
    *count += more;
    return memset(data + (*count - more) * item_size, 0, size);
}
