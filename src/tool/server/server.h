/* Serves the viewer on loopback, to those who know the secret in its address. */
#ifndef UT_SERVER_H
#define UT_SERVER_H

#include "tool/report/report.h"

enum { UT_SECRET_BYTES = 16 };

struct ut_server {
    const struct ut_report *report;
    uint16_t port; /* 0 asks for a free one */
    char path[(size_t)2 * UT_SECRET_BYTES + sizeof "//"];
    struct MHD_Daemon *daemon;
};

/* The server has threads of its own. Says why if it returns false. */
bool ut_server_start(struct ut_server *server);
void ut_server_stop(struct ut_server *server);

#endif
