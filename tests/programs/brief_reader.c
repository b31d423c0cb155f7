/* Preloaded, this plays someone who looks at ./run. It holds the marker's lock for reading, lets go
 * once it has made the process fail to take the lock, and then prints "refused". */
#include "check.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

static int marker;

__attribute__((constructor)) static void look(void)
{
    marker = open("run/unitrace.run", O_RDONLY | O_CLOEXEC);
    CHECK(syscall(SYS_flock, marker, LOCK_SH) == 0);
}

int flock(int fd, int operation)
{
    int result = (int)syscall(SYS_flock, fd, operation);

    if (result != 0 && errno == EWOULDBLOCK && marker >= 0) {
        close(marker);
        marker = -1;
        puts("refused");
        errno = EWOULDBLOCK;
    }
    return result;
}
