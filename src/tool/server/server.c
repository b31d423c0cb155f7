#include "tool/server/server.h"

#include "tool/server/queries.h"

#include <arpa/inet.h>
#include <errno.h>
#include <microhttpd.h>
#include <sys/random.h>
#include <unistd.h>

enum { MOST_BODY_BYTES = 16 << 20, MOST_CONNECTIONS = 200, IDLE_SECONDS = 60 };

#define PLAIN "text/plain; charset=utf-8"

/* These keep the secret from other sites, and the run from their frames and from caches. */
static const char *const headers[][2] = {
    { "Cache-Control", "no-store" },
    { "Content-Security-Policy", "frame-ancestors 'none'" },
    { "Cross-Origin-Opener-Policy", "same-origin" },
    { "Cross-Origin-Resource-Policy", "same-origin" },
    { "Referrer-Policy", "no-referrer" },
    { "X-Content-Type-Options", "nosniff" },
};

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type,
                               struct MHD_Response *response)
{
    MHD_add_response_header(ut_must(response), MHD_HTTP_HEADER_CONTENT_TYPE, type);
    for (size_t i = 0; i < UT_COUNT_OF(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);

    enum MHD_Result result = MHD_queue_response(connection, status, response);

    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *why)
{
    return respond(
        connection, status, PLAIN,
        MHD_create_response_from_buffer(strlen(why), (void *)why, MHD_RESPMEM_MUST_COPY));
}

/* It takes equally long wherever the first difference is. */
static bool knows_secret(const struct ut_server *server, const char *url)
{
    size_t length = strlen(server->path);
    unsigned char difference = 0;

    if (strnlen(url, length) < length)
        return false;
    for (size_t i = 0; i < length; i++)
        difference |= (unsigned char)(url[i] ^ server->path[i]);
    return difference == 0;
}

static enum MHD_Result answer(const struct ut_server *server, struct MHD_Connection *connection,
                              const char *name, const struct ut_bytes *body)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = ut_must(open_memstream(&text, &size));
    struct ut_reply reply = ut_query_answer(server->report, name, body, stream);

    ut_must(fclose(stream) == 0 ? text : NULL);
    if (reply.problem) {
        free(text);
        return refuse(connection, MHD_HTTP_BAD_REQUEST, reply.problem);
    }
    return respond(connection, MHD_HTTP_OK,
                   reply.is_page ? "text/html; charset=utf-8" : "application/json",
                   MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_FREE));
}

/* The library calls this for a request's head, for each part of its body, and at its end. */
static enum MHD_Result take_request(void *context, struct MHD_Connection *connection,
                                    const char *url, UT_UNUSED const char *method,
                                    UT_UNUSED const char *version, const char *part,
                                    size_t *part_size, void **state)
{
    const struct ut_server *server = context;
    struct ut_bytes *body = *state;

    if (!knows_secret(server, url))
        return refuse(connection, MHD_HTTP_FORBIDDEN,
                      "Open the whole address that 'unitrace view' has printed. It is new each "
                      "time that the command starts.\n");
    if (!body) {
        *state = UT_NEW(struct ut_bytes, 0);
        return MHD_YES;
    }
    if (*part_size > 0) {
        if (body->size <= MOST_BODY_BYTES)
            ut_bytes_put(body, part, *part_size);
        *part_size = 0;
        return MHD_YES;
    }
    if (body->size > MOST_BODY_BYTES)
        return refuse(connection, MHD_HTTP_BAD_REQUEST, "The request is larger than 16 MiB.\n");
    return answer(server, connection, url + strlen(server->path), body);
}

static void end_request(UT_UNUSED void *context, UT_UNUSED struct MHD_Connection *connection,
                        void **state, UT_UNUSED enum MHD_RequestTerminationCode code)
{
    if (*state)
        ut_bytes_free(*state);
    free(*state);
    *state = NULL;
}

static bool make_secret(struct ut_server *server)
{
    unsigned char secret[UT_SECRET_BYTES];
    char *at = server->path;

    if (getrandom(secret, sizeof secret, 0) != sizeof secret)
        return false;
    *at++ = '/';
    for (size_t i = 0; i < sizeof secret; i++)
        at += snprintf(at, sizeof "ff", "%02x", secret[i]);
    memcpy(at, "/", sizeof "/");
    return true;
}

/* The library would not tell why a port cannot be had. */
static int listen_on_loopback(struct ut_server *server)
{
    struct sockaddr_in address = { AF_INET, htons(server->port),
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0 &&
        bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, (struct sockaddr *)&address, &size) == 0) {
        server->port = ntohs(address.sin_port);
        return fd;
    }
    ut_say("cannot listen on port %u: %s%s", server->port, strerror(errno),
           server->port ? "; without --port, a free one is chosen" : "");
    if (fd >= 0)
        close(fd);
    return -1;
}

bool ut_server_start(struct ut_server *server)
{
    if (!make_secret(server)) {
        ut_say("cannot make a secret: %s", strerror(errno));
        return false;
    }

    int fd = listen_on_loopback(server);

    if (fd < 0)
        return false;
    server->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        take_request, server, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_NOTIFY_COMPLETED,
        end_request, NULL, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!server->daemon)
        ut_say("cannot start the server: %s", strerror(errno));
    return server->daemon;
}

void ut_server_stop(struct ut_server *server)
{
    MHD_stop_daemon(server->daemon);
}
