/* Line plots over the size of a job, as SVG inside a page. The page's styles give the colours. */
#ifndef UT_SCALING_PLOT_H
#define UT_SCALING_PLOT_H

#include "base/must.h"

#include <stdio.h>

struct ut_plot_point {
    double size, value;
    double low, high; /* equal to the value if there is no interval */
    bool is_forecast; /* those come last */
};

struct ut_series {
    const char *name;
    bool is_ideal; /* it is drawn as a faint line without marks */
    struct UT_VECTOR(struct ut_plot_point) points;
};

enum ut_plot_scale { UT_PLOT_SECONDS, UT_PLOT_FACTOR, UT_PLOT_SHARE }; /* only shares are linear */

struct ut_plot {
    const char *title, *size_name;
    enum ut_plot_scale scale;
    struct UT_VECTOR(struct ut_series) series;
};

/* Writes a figure with its legend, and frees the plot. */
void ut_plot_write(struct ut_plot *plot, FILE *stream);

/* Writes a text so that it cannot become markup, also inside an attribute. */
void ut_put_html_text(FILE *stream, const char *text);

#endif
