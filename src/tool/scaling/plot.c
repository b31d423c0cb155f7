#include "tool/scaling/plot.h"

#include <math.h>

/* In the units of the picture, which is about as wide as a phone's screen. */
enum { WIDTH = 360, HEIGHT = 240, LEFT = 52, RIGHT = 340, TOP = 10, BOTTOM = 202 };
enum { DIGIT_WIDTH = 7, LABEL_GAP = 8, MOST_TICKS = 6, COLOURS = 6 };

#define DEEPEST 1e-4 /* of the largest value on a logarithmic axis */
#define HIGHEST_SHARE 2.0

struct axes {
    enum ut_plot_scale scale;
    double least_size, most_size, least, most;
};

void ut_put_html_text(FILE *stream, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&\"'", *text))
            fprintf(stream, "&#%d;", *text);
        else
            fputc((unsigned char)*text < ' ' || *text == '\x7f' ? '?' : *text, stream);
    }
}

static struct axes axes_of(const struct ut_plot *plot)
{
    struct axes axes = { plot->scale, INFINITY, 0, INFINITY, 0 };

    UT_FOR_EACH(series, plot->series) {
        UT_FOR_EACH(point, series->points) {
            axes.least_size = fmin(axes.least_size, point->size);
            axes.most_size = fmax(axes.most_size, point->size);
            axes.least = point->value > 0 ? fmin(axes.least, point->value) : axes.least;
            axes.least =
                point->low > 0 && !point->is_forecast ? fmin(axes.least, point->low) : axes.least;
            axes.most = fmax(axes.most, point->high);
        }
    }
    if (plot->scale == UT_PLOT_SHARE) {
        axes.least = 0;
        axes.most = fmin(fmax(axes.most, 1), HIGHEST_SHARE) * 1.05;
    } else {
        axes.most = axes.most > 0 ? axes.most * 1.3 : 1;
        axes.least = fmin(fmax(axes.least / 1.3, axes.most * DEEPEST), axes.most / 3);
    }
    return axes;
}

static double x_of(const struct axes *axes, double size)
{
    return LEFT + LABEL_GAP +
           (RIGHT - LEFT - LABEL_GAP) * log(size / axes->least_size) /
               log(axes->most_size / axes->least_size);
}

/* A value beyond the axis lies on its end. */
static double y_of(const struct axes *axes, double value)
{
    value = fmin(fmax(value, axes->least), axes->most);
    return BOTTOM -
           (BOTTOM - TOP) * (axes->scale == UT_PLOT_SHARE
                                 ? value / axes->most
                                 : log(value / axes->least) / log(axes->most / axes->least));
}

static void put_value(FILE *stream, enum ut_plot_scale scale, double value)
{
    if (scale == UT_PLOT_SHARE)
        fprintf(stream, "%.0f%%", 100 * value);
    else if (scale == UT_PLOT_SECONDS && value < 1)
        fprintf(stream, value < 1e-3 ? "%.3g µs" : "%.3g ms", value * (value < 1e-3 ? 1e6 : 1e3));
    else
        fprintf(stream, value < 100 ? "%.3g%s" : "%.0f%s", value,
                scale == UT_PLOT_SECONDS ? " s" : "");
}

static void put_tick(FILE *stream, const struct axes *axes, double value)
{
    double y = y_of(axes, value);

    if (value < axes->least || value > axes->most)
        return;
    fprintf(
        stream,
        "<path class=\"grid\" d=\"M%d %.1fH%d\"/><text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">",
        LEFT, y, RIGHT + LABEL_GAP, LEFT - 4, y + 4);
    put_value(stream, axes->scale, value);
    fputs("</text>\n", stream);
}

static void put_value_axis(FILE *stream, const struct axes *axes)
{
    if (axes->scale == UT_PLOT_SHARE) {
        for (int i = 0; i < MOST_TICKS; i++)
            put_tick(stream, axes, i * (axes->most < 1.5 ? 0.25 : 0.5));
        return;
    }
    /* The wider the axis, the fewer of these each power of ten has. */
    static const double steps[] = { 1, 2, 5, 1.5, 3, 7 };
    double ratio = axes->most / axes->least;
    size_t count = ratio < 8 ? UT_COUNT_OF(steps) : ratio < 300 ? 3 : 1;

    for (int power = (int)floor(log10(axes->least)); power <= (int)log10(axes->most); power++) {
        for (size_t i = 0; i < count; i++)
            put_tick(stream, axes, steps[i] * pow(10, power));
    }
}

/* The first series has all sizes. A label that would touch the one before is left out. */
static void put_size_axis(FILE *stream, const struct ut_plot *plot, const struct axes *axes)
{
    double taken = 0;

    UT_FOR_EACH(point, plot->series.items[0].points) {
        double x = x_of(axes, point->size),
               half = DIGIT_WIDTH * (floor(log10(point->size)) + 1) / 2;

        if (x - half < taken)
            continue;
        taken = x + half + LABEL_GAP;
        fprintf(stream,
                "<path class=\"grid\" d=\"M%.1f %dV%d\"/>"
                "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%.0f</text>\n",
                x, TOP, BOTTOM + 3, x, BOTTOM + 16, point->size);
    }
    fprintf(stream, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%ss</text>\n",
            (LEFT + RIGHT) / 2, HEIGHT - 6, plot->size_name);
}

/* A forecast's line and band start at the last measured point, if they go on from there. */
static void put_segment(FILE *stream, const struct axes *axes, const struct ut_plot_point *to)
{
    const struct ut_plot_point *from = to - 1;
    double x0 = x_of(axes, from->size), x1 = x_of(axes, to->size);

    if (to->size <= from->size)
        return;
    if (to->is_forecast && to->low < to->high)
        fprintf(stream, "<path class=\"band\" d=\"M%.1f %.1fV%.1fL%.1f %.1fV%.1fz\"/>", x0,
                y_of(axes, from->low), y_of(axes, from->high), x1, y_of(axes, to->high),
                y_of(axes, to->low));
    fprintf(stream, "<path class=\"line%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>\n",
            to->is_forecast ? " forecast" : "", x0, y_of(axes, from->value), x1,
            y_of(axes, to->value));
}

static void put_mark(FILE *stream, const struct axes *axes, const struct ut_series *series,
                     const struct ut_plot_point *point)
{
    double x = x_of(axes, point->size);

    if (point->low < point->high)
        fprintf(stream, "<path class=\"range\" d=\"M%.1f %.1fV%.1f\"/>", x, y_of(axes, point->low),
                y_of(axes, point->high));
    fprintf(stream, "<circle%s cx=\"%.1f\" cy=\"%.1f\" r=\"3\"><title>",
            point->is_forecast ? " class=\"forecast\"" : "", x, y_of(axes, point->value));
    ut_put_html_text(stream, series->name);
    fprintf(stream, " on %.0f: ", point->size);
    put_value(stream, axes->scale, point->value);
    fputs("</title></circle>\n", stream);
}

static void put_class(FILE *stream, const char *tag, const struct ut_plot *plot,
                      const struct ut_series *series)
{
    if (series->is_ideal)
        fprintf(stream, "<%s class=\"ideal\">", tag);
    else
        fprintf(stream, "<%s class=\"series-%td\">", tag, (series - plot->series.items) % COLOURS);
}

void ut_plot_write(struct ut_plot *plot, FILE *stream)
{
    struct axes axes = axes_of(plot);

    fprintf(stream,
            "<figure><h2>%s</h2>\n<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">\n",
            plot->title, WIDTH, HEIGHT, plot->title);
    put_value_axis(stream, &axes);
    put_size_axis(stream, plot, &axes);
    for (size_t i = plot->series.count; i-- > 0;) {
        const struct ut_series *series = &plot->series.items[i];

        put_class(stream, "g", plot, series);
        for (size_t point = 1; point < series->points.count; point++)
            put_segment(stream, &axes, &series->points.items[point]);
        for (size_t point = 0; !series->is_ideal && point < series->points.count; point++)
            put_mark(stream, &axes, series, &series->points.items[point]);
        fputs("</g>\n", stream);
    }
    fputs("</svg>\n<ul class=\"legend\">", stream);
    UT_FOR_EACH(series, plot->series) {
        put_class(stream, "li", plot, series);
        ut_put_html_text(stream, series->name);
        fputs("</li>", stream);
        UT_VECTOR_FREE(&series->points);
    }
    fputs("</ul></figure>\n", stream);
    UT_VECTOR_FREE(&plot->series);
}
