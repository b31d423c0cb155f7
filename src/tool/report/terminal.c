#include "tool/report/terminal.h"

#include <limits.h>
#include <locale.h>
#include <sys/ioctl.h>
#include <wchar.h>

enum { USUAL_WIDTH = 80, WIDEST = 1000, INDENT = 4 };

struct ut_terminal ut_terminal_open(FILE *stream, bool shows_all)
{
    const char *variable = getenv("COLUMNS");
    long columns = variable ? strtol(variable, NULL, 10) : 0;
    struct winsize window;

    setlocale(LC_CTYPE, "C.UTF-8");
    if (columns <= 0 && ioctl(fileno(stream), TIOCGWINSZ, &window) == 0)
        columns = window.ws_col;
    return (struct ut_terminal){
        stream, (int)UT_MIN(UT_MAX(columns, USUAL_WIDTH), WIDEST), shows_all, { 0 }
    };
}

bool ut_terminal_close(struct ut_terminal *terminal)
{
    bool is_whole = !terminal->line.failed;

    ut_bytes_free(&terminal->line);
    return is_whole;
}

size_t ut_terminal_limit(const struct ut_terminal *terminal, size_t most)
{
    return terminal->shows_all ? SIZE_MAX : most;
}

void ut_terminal_put_rest(const struct ut_terminal *terminal, size_t count, size_t most)
{
    if (count > ut_terminal_limit(terminal, most))
        fprintf(terminal->stream, "  and %zu more; --all shows them\n", count - most);
}

struct character {
    size_t length;
    int width;
    bool printable;
};

static struct character character_at(const char *text)
{
    mbstate_t state = { 0 };
    wchar_t wide = 0;
    size_t length = mbrtowc(&wide, text, MB_LEN_MAX, &state);
    int width = length <= MB_LEN_MAX ? wcwidth(wide) : -1;

    return (struct character){ length <= MB_LEN_MAX ? length : 1, width < 0 ? 1 : width,
                               width >= 0 };
}

/* Takes from the text what fits before `end`; writes it unless `stream` is NULL. */
static int take(FILE *stream, const char **text, const char *end, int columns)
{
    int used = 0;

    while (*text < end) {
        struct character character = character_at(*text);

        if (character.width > columns - used)
            break;
        if (stream && character.printable)
            fwrite(*text, 1, character.length, stream);
        else if (stream)
            fputc('?', stream);
        used += character.width;
        *text += character.length;
    }
    return used;
}

int ut_terminal_width_of(const char *text)
{
    return take(NULL, &text, text + strlen(text), INT_MAX);
}

int ut_terminal_put(FILE *stream, const char *text, int columns)
{
    const char *end = text + strlen(text);

    if (ut_terminal_width_of(text) <= columns)
        return take(stream, &text, end, columns);

    int used = take(stream, &text, end, columns - 3);

    return used + fprintf(stream, "...");
}

void ut_terminal_end_paragraph(struct ut_terminal *terminal)
{
    const char *text = ut_bytes_text(&terminal->line),
               *end = text + strnlen(text, terminal->line.size);

    for (int indent = 0; text < end; indent = INDENT) {
        const char *limit = text;

        take(NULL, &limit, end, terminal->width - indent);

        const char *space = limit < end ? memrchr(text, ' ', (size_t)(limit - text) + 1) : NULL;

        fprintf(terminal->stream, "%*s", indent, "");
        take(terminal->stream, &text, space && space > text ? space : limit, terminal->width);
        fputc('\n', terminal->stream);
        text += *text == ' ';
    }
    terminal->line.size = 0;
}
