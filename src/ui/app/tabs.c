#include "ui/app/tabs.h"

#include "ui/app/list.h"

enum { FEWEST_LINES_FOR_PANES = 10, MOST_PANES = 64 };

static const struct {
    const char *title, *question;
} tabs[TABS] = {
    [TAB_OVERVIEW] = {"Overview", NULL},
    [TAB_TIMELINE] = {"Timeline", NULL},
    [TAB_OPS] = {"Ops", "What does the model spend its time on?"},
    [TAB_MEMORY] = {"Memory", "What filled the memory?"},
    [TAB_STEPS] = {"Steps", "Why is the step slow?"},
    [TAB_RANKS] = {"Ranks", "Which rank is late?"},
    [TAB_DIFF] = {"Diff", "What changed?"},
};

const enum tab tabs_as_listed[TABS] = {TAB_STEPS, TAB_OPS, TAB_MEMORY, TAB_RANKS, TAB_DIFF, TAB_OVERVIEW, TAB_TIMELINE};

const char *tab_title(enum tab tab)
{
    return tabs[tab].title;
}

const char *tab_question(enum tab tab)
{
    return tabs[tab].question;
}

bool pane_applies(const struct app *app, const struct pane *pane)
{
    return app_has(app, pane->kind.needs);
}

bool pane_is_offered(const struct app *app, const struct pane *pane)
{
    return pane_applies(app, pane) && pane->kind.standing != STANDS_WITHIN;
}

const char *tab_why_unanswered(const struct app *app, enum tab tab)
{
    bool is_torch = app_has(app, RUN_PYTORCH);

    if (pane_applies(app, app->fronts[tab]))
        return NULL;
    if (tab == TAB_MEMORY)
        return is_torch ? "not recorded: pass profile_memory=True to torch.profiler, or open a snapshot from "
                          "torch.cuda.memory._dump_snapshot()"
               : app_has(app, RUN_FUNCTIONS)
                   ? "not recorded: capture with enable_hlo_proto on, or open a dump from XLA_FLAGS=--xla_dump_to=DIR"
                   : "not recorded: this profile has no allocations; open the framework's own, with memory on";
    if (tab == TAB_DIFF)
        return "one run is open: C compares it with another";
    if (tab == TAB_RANKS && app_has(app, RUN_TIMES))
        return "one rank is open: save a profile on each, and open their directory";
    if (tab == TAB_OPS && app_has(app, RUN_TIMES))
        return "no op was recorded: trace the device too, while it works";
    if (tab == TAB_TIMELINE && app_has(app, RUN_TIMES))
        return "these results have no events: open the profile that they were made from";
    return is_torch ? "no times here: record a trace with torch.profiler"
                    : "no times here: record a trace of the job as it runs";
}

const char *pane_why_blank(const struct app *app)
{
    const struct pane *pane = app->pane;

    return pane == app->fronts[pane->kind.tab] && !(pane->list && list_length(pane->list))
               ? tab_why_unanswered(app, pane->kind.tab)
               : NULL;
}

void tabs_start(struct app *app)
{
    for (size_t i = 0; i < app->panes.count; i++) {
        struct pane *pane = app->panes.items[i], **front = &app->fronts[pane->kind.tab];

        if (!*front || (!pane_applies(app, *front) && pane_is_offered(app, pane)))
            *front = pane;
    }
}

void tab_open(struct app *app, void *self, int tab)
{
    app_show(app, app->fronts[tab]);
}

void tab_switch(struct app *app, void *self, int argument)
{
    for (size_t i = 0; i < app->panes.count; i++) {
        struct pane *pane = app->panes.items[i];

        if (pane != app->pane && pane->kind.tab == app->pane->kind.tab && pane->kind.standing == STANDS_FIRST) {
            app_show(app, pane);
            return;
        }
    }
}

/* The overview and the timeline need all their lines. */
static bool lists_panes(const struct app *app, enum tab tab)
{
    return tabs[tab].question || (app->pane->kind.tab == tab && app->pane != app->fronts[tab]);
}

static bool is_listed(const struct app *app, const struct pane *pane)
{
    return pane == app->pane ||
           (pane_is_offered(app, pane) && (lists_panes(app, pane->kind.tab) || pane == app->fronts[pane->kind.tab]));
}

void tab_walk(struct app *app, void *self, int direction)
{
    size_t count = app->panes.count, at = 0;

    while (app->panes.items[at] != app->pane)
        at++;
    do
        at = (at + count + (size_t)direction) % count;
    while (!is_listed(app, app->panes.items[at]));
    app_show(app, app->panes.items[at]);
}

/* A line of names to choose from, which drawing and a click both lay out. */
struct strip {
    struct {
        struct pane *pane;
        char text[48];
        int style;
    } items[MOST_PANES];
    size_t count;
    int x, width;
    char question[96];
};

static void strip_add(struct strip *strip, struct pane *pane, int style, const char *key, const char *title)
{
    char *text = strip->items[strip->count].text;

    snprintf(text, sizeof strip->items->text, " %s%s%s%s", key, *key && *title ? " " : "", title, *title ? " " : "");
    strip->items[strip->count].pane = pane;
    strip->items[strip->count++].style = style;
    strip->width += text_width(text);
}

static void lay_out_tabs(const struct app *app, struct strip *strip, bool has_titles)
{
    strip->count = 0;
    strip->x = strip->width = 0;
    for (enum tab tab = 0; tab < TABS; tab++) {
        bool is_open = tab == app->pane->kind.tab;

        strip_add(strip, app->fronts[tab],
                  is_open                               ? STYLE_SELECTED
                  : pane_applies(app, app->fronts[tab]) ? STYLE_PLAIN
                                                        : STYLE_DIM,
                  (char[]){(char)('1' + tab), '\0'}, has_titles || is_open ? tabs[tab].title : "");
    }
}

static void fit_tabs(const struct app *app, struct strip *strip, int room_wanted)
{
    lay_out_tabs(app, strip, true);
    if (strip->width + room_wanted > COLS)
        lay_out_tabs(app, strip, false);
}

static void strip_draw(const struct strip *strip, struct pen *pen)
{
    for (size_t i = 0; i < strip->count; i++)
        pen_text(pen, strip->items[i].style, strip->items[i].text);
}

void tabs_draw(const struct app *app, struct pen *pen, int room_wanted)
{
    struct strip strip;

    fit_tabs(app, &strip, room_wanted);
    strip_draw(&strip, pen);
}

int tab_panes_lines(const struct app *app)
{
    return lists_panes(app, app->pane->kind.tab) && LINES >= FEWEST_LINES_FOR_PANES;
}

#define WALK_HINT " Tab "

/* A directory's name may end in a slash, which stays. */
static const char *last_part(const char *path)
{
    const char *slash = *path ? memrchr(path, '/', strlen(path) - 1) : NULL;

    return slash ? slash + 1 : path;
}

const char *run_short_name(const struct run *run, const struct run *other)
{
    const char *own = last_part(run->name), *others = last_part(other->name);
    size_t length = strcspn(own, "/");

    return length == strcspn(others, "/") && strncmp(own, others, length) == 0 ? run->name : own;
}

static void word_question(const struct app *app, struct strip *strip)
{
    enum { LONGEST_NAME = 24 };
    enum tab tab = app->pane->kind.tab;
    const char *name = tab == TAB_DIFF && app->run->baseline ? run_short_name(app->run->baseline, app->run) : NULL;
    char fitted[sizeof strip->question - sizeof "What changed since ?"];

    if (name) {
        text_fit(fitted, sizeof fitted, name, MAX(COLS / 4, LONGEST_NAME));
        snprintf(strip->question, sizeof strip->question, "What changed since %s?", fitted);
    } else {
        snprintf(strip->question, sizeof strip->question, "%s", tabs[tab].question ? tabs[tab].question : "");
    }
}

/* The question stands first if there is room. If the panes alone are too many, those before the open one give way. */
static void fit_panes(const struct app *app, struct strip *strip)
{
    int room = COLS - (int)strlen(WALK_HINT);

    strip->count = 0;
    strip->x = strip->width = 0;
    for (size_t i = 0; i < app->panes.count; i++) {
        struct pane *pane = app->panes.items[i];

        if (pane->kind.tab == app->pane->kind.tab && is_listed(app, pane) && !pane_why_blank(app))
            strip_add(strip, pane, pane == app->pane ? STYLE_ACCENT | STYLE_REVERSED : STYLE_DIM, "", pane->title);
    }
    word_question(app, strip);
    if (*strip->question && strip->width + text_width(strip->question) + 2 <= room)
        strip->x = text_width(strip->question) + 2;
    while (strip->count > 1 && strip->width > room && strip->items[0].pane != app->pane &&
           strip->items[1].pane != app->pane) {
        strip->width -= text_width(strip->items[0].text);
        memmove(strip->items, strip->items + 1, --strip->count * sizeof *strip->items);
    }
}

void tab_panes_draw(const struct app *app, struct pen pen)
{
    struct strip strip;

    fit_panes(app, &strip);
    if (strip.count > 1)
        pen_right(&pen, STYLE_ACCENT, WALK_HINT);
    if (strip.x)
        pen_printf(&pen, STYLE_STRONG, " %s ", strip.question);
    strip_draw(&strip, &pen);
}

bool tabs_click(struct app *app, int y, int x, int room_wanted)
{
    struct strip strip;

    if (y > tab_panes_lines(app))
        return false;
    if (y)
        fit_panes(app, &strip);
    else
        fit_tabs(app, &strip, room_wanted);
    x -= strip.x;
    for (size_t i = 0; x >= 0 && i < strip.count; i++)
        if ((x -= text_width(strip.items[i].text)) < 0)
            app_show(app, strip.items[i].pane);
    return true;
}
