#include "tool/report/terminal.h"

#include "base/compiler.h"

#include <limits.h>
#include <locale.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <wchar.h>

enum { USUAL_WIDTH = 80, WIDEST = 1000, INDENT = 4 };

int ut_terminal_start(FILE *stream)
{
    const char *variable = getenv("COLUMNS");
    long columns = variable ? strtol(variable, NULL, 10) : 0;
    struct winsize window;

    setlocale(LC_CTYPE, "C.UTF-8");
    if (columns <= 0 && ioctl(fileno(stream), TIOCGWINSZ, &window) == 0)
        columns = window.ws_col;
    return (int)UT_MIN(UT_MAX(columns, USUAL_WIDTH), WIDEST);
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

void ut_terminal_put_paragraph(FILE *stream, const char *text, int columns)
{
    const char *end = text + strlen(text);

    for (int indent = 0; text < end; indent = INDENT) {
        const char *limit = text;

        take(NULL, &limit, end, columns - indent);

        const char *space = limit < end ? memrchr(text, ' ', (size_t)(limit - text) + 1) : NULL;

        fprintf(stream, "%*s", indent, "");
        take(stream, &text, space && space > text ? space : limit, columns);
        fputc('\n', stream);
        text += *text == ' ';
    }
}
