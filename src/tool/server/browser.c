/* Every user can read a command line, so the browser gets a private file that leads it on. */
#include "tool/server/browser.h"

#include "base/files.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ENDING ".html"

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);

    return value && *value;
}

/* The browser is to outlive the command, and to write nothing among its output. */
static void start_opener(char *file)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    pid_t child;

    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    posix_spawnp(&child, "xdg-open", &actions, &attributes, (char *[]){ "xdg-open", file, NULL },
                 environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
}

void ut_browser_open(const char *address, char file[PATH_MAX])
{
    bool has_desktop =
        (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")) && !is_set("SSH_CONNECTION");
    int fd = has_desktop && ut_path_format(file, "%s/unitrace-view-XXXXXX" ENDING,
                                           is_set("TMPDIR") ? getenv("TMPDIR") : "/tmp")
                 ? mkostemps(file, sizeof ENDING - 1, O_CLOEXEC)
                 : -1;

    if (fd < 0) {
        *file = '\0';
        return;
    }
    dprintf(fd, "<!doctype html><meta http-equiv=\"refresh\" content=\"0; url=%s\">\n", address);
    close(fd);
    start_opener(file);
}
