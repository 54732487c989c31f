/* One whole screen: the tabs and scope at the top, the pane, and the hints, message or prompt at the bottom. */
#include <inttypes.h>

#include "base/builder.h"
#include "ui/app/app.h"
#include "ui/app/follow.h"
#include "ui/app/list.h"

static struct pane *tab_pane(const struct app *app, size_t tab)
{
    return tab < MAIN_PANES ? app->panes.items[tab] : app->last_extra;
}

/* "a|b" of "^a$|^b$". */
static const char *without_anchors(const char *pattern, struct arena *arena)
{
    char *plain = arena_text(arena, pattern, strlen(pattern)), *end = plain;

    for (const char *at = pattern; strstr(pattern, "$|") && *at; at++)
        if (!strchr("^$\\", *at))
            *end++ = *at;
    *(end > plain ? end : plain + strlen(plain)) = '\0';
    return plain;
}

/* Where the pane shows only some of the hosts in scope, since the rest are summaries. */
static void add_hosts_with_events(const struct app *app, struct builder *out)
{
    const struct report *report = report_find(app->pane->name);
    struct filter filter;
    struct error checked_before;
    size_t hosts = 0, held = 0;

    if (report && !report_needs_events(report, &app->query))
        return;
    filter_compile(&filter, app->query.scope.host, &checked_before);
    for (size_t i = 0; i < app->run->hosts.count; i++) {
        bool is_in_scope = filter_matches(&filter, app->run->hosts.items[i]->name);

        hosts += is_in_scope;
        held += is_in_scope && !host_is_summary(app->run->hosts.items[i]);
    }
    if (held < hosts)
        builder_printf(out, "| only %zu of %zu hosts%s ", held, hosts, app->run->is_reduced ? "; S picks" : "");
    filter_free(&filter);
}

static const char *scope_text(const struct app *app, struct arena *arena)
{
    const struct scope *scope = &app->query.scope;
    const char *const patterns[][2] = {
        {"host ", scope->host}, {"device ", scope->device}, {"program ", scope->program}, {"&", scope->filter}};
    const enum choice choices[COUNT(patterns)] = {BY_HOST, BY_DEVICE, BY_PROGRAM, BY_NAME};
    const struct report *report = report_find(app->pane->name);
    struct builder out = {0};

    add_hosts_with_events(app, &out);
    builder_add(&out, app->run->is_aligned ? "| aligned " : "");
    if (scope->step != UNKNOWN)
        builder_printf(&out, "| step %" PRId64 " ", scope->step);
    if (scope_has_range(scope)) {
        struct range range =
            range_clip(scope->range, (struct range){MIN(app->run->span.from_ps, 0), app->run->span.until_ps});

        builder_printf(&out, "| %s from %s ", format_time(range_length(range)).text, format_time(range.from_ps).text);
    }
    for (size_t i = 0; i < COUNT(patterns); i++) {
        char name[PATTERN_SIZE];

        if (*patterns[i][1])
            builder_printf(&out, "| %s%s%s ", report && !(report->obeys & choices[i]) ? "ignores " : "", patterns[i][0],
                           i < 3 ? without_anchors(pattern_plain(patterns[i][1], name), arena) : patterns[i][1]);
    }
    return builder_finish(&out, arena);
}

/* Tabs that are not open shrink to their digits when the scope needs their room. */
static const char *tab_text(const struct app *app, size_t tab, struct arena *arena)
{
    const struct pane *pane = tab_pane(app, tab);
    const char *title = tab == MAIN_PANES && pane != app->pane ? "More" : pane->title;
    bool cramped = text_width(scope_text(app, arena)) + 61 > COLS;

    return cramped && pane != app->pane ? arena_printf(arena, " %zu", tab + 1)
                                        : arena_printf(arena, " %zu %s ", tab + 1, title);
}

struct pane *app_tab_at(struct app *app, int x)
{
    struct arena scratch = {0};
    size_t tab = 0;

    while (tab <= MAIN_PANES && (x -= text_width(tab_text(app, tab, &scratch))) >= 0)
        tab++;
    arena_free(&scratch);
    return tab <= MAIN_PANES ? tab_pane(app, tab) : NULL;
}

static void draw_top(const struct app *app, struct pen pen, struct arena *scratch)
{
    const char *scope = scope_text(app, scratch);

    for (size_t tab = 0; tab <= MAIN_PANES; tab++)
        pen_text(&pen, tab_pane(app, tab) == app->pane ? STYLE_SELECTED : STYLE_PLAIN, tab_text(app, tab, scratch));
    pen.x++;
    pen_right(&pen, STYLE_ACCENT, scope);
    if (text_width(app->hardware) < pen.end - pen.x)
        pen_right(&pen, STYLE_DIM, arena_printf(scratch, "%s ", app->hardware));
}

/* A hint is its keys, a space, and what they do. One that does not fit is left out. */
static void draw_hint(struct pen *pen, const char *hint, size_t length)
{
    int keys = (int)strcspn(hint, " ");

    if ((int)length + 1 > pen->end - pen->x)
        return;
    pen_printf(pen, STYLE_ACCENT, " %.*s", keys, hint);
    pen_printf(pen, STYLE_DIM, "%.*s", (int)length - keys, hint + keys);
    pen->x++;
}

static void draw_hint_right(struct pen *pen, const char *hint)
{
    struct pen right = {pen->y, pen->end - (int)strlen(hint) - 2, pen->end};

    if (right.x < pen->x)
        return;
    pen->end = right.x;
    draw_hint(&right, hint, strlen(hint));
}

/* A pane with a cursor has h, l and * for itself. */
static const char *hint_for(const struct keymap *own, const struct keymap *keymap, const struct binding *binding)
{
    for (size_t i = 0; own && keymap == &tree_keymap && i < own->count; i++)
        if (own->bindings[i].keys[0] == binding->keys[0])
            return binding->keys[0] == KEY_RIGHT ? "Space fold" : NULL;
    return binding->hint;
}

static void draw_hints(struct app *app, struct pen pen, struct arena *scratch)
{
    const struct list *list = app->pane->list;
    const struct keymap *keymaps[] = {app->pane->kind.keymap,
                                      list && list->table && list->table->is_tree ? &tree_keymap : NULL, &global_keymap,
                                      list && !list->keeps_order ? &list_keymap : NULL};
    const char *next = trail_next_name(app);

    if (app->overlay.is_open) {
        for (const char *hint = overlay_hints(&app->overlay); *hint; hint += *hint == '|') {
            draw_hint(&pen, hint, strcspn(hint, "|"));
            hint += strcspn(hint, "|");
        }
        return;
    }
    pen_right(&pen, STYLE_DIM, " help ");
    pen_right(&pen, STYLE_ACCENT, " ?");
    /* These two come and go with the cursor. On the right, they do not push the others about. */
    if (app->trail.count)
        draw_hint_right(&pen, "Bksp back");
    if (next)
        draw_hint_right(&pen, arena_printf(scratch, "Enter %s", next));
    for (size_t i = 0; i < COUNT(keymaps); i++) {
        for (size_t j = 0; keymaps[i] && j < keymaps[i]->count; j++) {
            const struct binding *binding = &keymaps[i]->bindings[j];
            const char *hint = binding->hint ? hint_for(keymaps[0], keymaps[i], binding) : NULL;

            if (hint)
                draw_hint(&pen, hint, strlen(hint));
        }
    }
}

static void draw_activity(const struct app *app, struct pen *pen, struct arena *scratch)
{
    const struct pane *pane = app->pane;
    struct formatted count = format_count((int64_t)pane->match_count);

    if (app->jobs_running > app->quiet_jobs)
        pen_right(pen, STYLE_MATCH_INK, " working ");
    else if (!filter_is_set(&app->matcher.filter) || !pane->matches_known)
        return;
    else if (!pane->match_count)
        pen_right(pen, STYLE_WARNING, " no match ");
    else if (pane->match_number)
        pen_right(pen, STYLE_MATCH_INK,
                  arena_printf(scratch, " match %s/%s ", format_count((int64_t)pane->match_number).text, count.text));
    else
        pen_right(pen, STYLE_MATCH_INK,
                  arena_printf(scratch, " %s match%s ", count.text, pane->match_count == 1 ? "" : "es"));
}

/* A message takes as many lines as it needs, over the pane. */
static void draw_message(const struct app *app, struct rect screen, struct pen last_line)
{
    int width = MAX(last_line.end - 2, 1), lines = 0;

    for (const char *rest = app->message; *rest; rest += text_wrap(rest, width))
        lines++;
    struct rect area = take_bottom(&screen, lines);
    const char *rest = app->message;
    for (int line = 0; line < area.height; line++, rest += text_wrap(rest, width)) {
        struct pen pen = line + 1 == area.height ? last_line : pen_in(area, line);

        pen_printf(&pen, app->message_warns ? STYLE_WARNING : STYLE_STRONG, " %.*s", (int)text_wrap(rest, width), rest);
        pen_fill(&pen, STYLE_PLAIN, " ");
    }
}

void app_draw(struct app *app)
{
    struct rect screen = {0, 0, LINES, COLS}, area = screen;
    struct pen bottom = pen_in(take_bottom(&area, 1), 0), top = pen_in(take_top(&area, 1), 0);
    struct arena scratch = {0};
    int cursor = -1;

    erase();
    draw_top(app, top, &scratch);
    follow_draw(app, take_top(&area, app->pane->lines_above));
    app->pane->type->draw(app, app->pane, area);
    if (app->overlay.is_open)
        overlay_draw(&app->overlay, area);
    if (!(app->prompt.label && app->prompt.problem.kind))
        draw_activity(app, &bottom, &scratch);
    if (app->prompt.label)
        cursor = prompt_draw(&app->prompt, bottom);
    else if (*app->message)
        draw_message(app, screen, bottom);
    else
        draw_hints(app, bottom, &scratch);
    curs_set(cursor >= 0);
    leaveok(stdscr, cursor < 0);
    move(bottom.y, MAX(cursor, 0));
    arena_free(&scratch);
}
