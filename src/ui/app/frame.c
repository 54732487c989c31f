/* One whole screen: the tabs and scope at the top, the pane, and the hints, message or prompt at the bottom. */
#include <ctype.h>
#include <inttypes.h>

#include "base/builder.h"
#include "ui/app/app.h"
#include "ui/app/follow.h"
#include "ui/app/list.h"

/* "a,b" of "^a$|^b$". */
static const char *without_anchors(const char *pattern, struct arena *arena)
{
    char *plain = arena_text(arena, pattern, strlen(pattern)), *end = plain;

    for (const char *at = pattern; strstr(pattern, "$|") && *at; at++)
        if (!strchr("^$\\", *at))
            *end++ = (char)(*at == '|' ? ',' : *at);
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

bool frame_click(struct app *app, const struct input *input)
{
    struct arena scratch = {0};
    bool is_taken = tabs_click(app, input->y, input->x, text_width(scope_text(app, &scratch)));

    arena_free(&scratch);
    return is_taken;
}

static void draw_top(const struct app *app, struct pen pen, struct arena *scratch)
{
    const char *scope = scope_text(app, scratch);

    tabs_draw(app, &pen, text_width(scope));
    pen_right(&pen, STYLE_ACCENT, scope);
    if (text_width(app->hardware) + 1 < pen.end - pen.x)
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

/* The pane's own keys come first, and those of every table last. */
static void draw_key_hints(const struct app *app, struct pen *pen)
{
    struct keymaps keymaps = app_keymaps(app);
    const struct list *list = app->pane->list;

    for (int of_tables = 0; of_tables <= (list && !list->keeps_order); of_tables++) {
        for (size_t map = 0; map < keymaps.count; map++) {
            const struct keymap *keymap = keymaps.items[map].keymap;

            for (size_t i = 0; (keymap == &list_keymap) == of_tables && i < keymap->count; i++) {
                const char *hint = keymap->bindings[i].hint;
                int key = *keymap->bindings[i].keys;

                /* A pane with a cursor has h and l for itself. */
                if (hint && *keymaps_offer(app, &keymaps, map, i).keys != key)
                    hint = keymap == &tree_keymap && key == KEY_RIGHT ? "Space fold" : NULL;
                if (hint)
                    draw_hint(pen, hint, strlen(hint));
            }
        }
    }
}

static void draw_hints(struct app *app, struct pen pen, struct arena *scratch)
{
    const char *next = trail_next_name(app);

    if (app->overlay.is_open) {
        for (const char *hint = overlay_hints(&app->overlay); *hint; hint += *hint == '|') {
            draw_hint(&pen, hint, strcspn(hint, "|"));
            hint += strcspn(hint, "|");
        }
        return;
    }
    draw_hint_right(&pen, "? help");
    draw_hint_right(&pen, ": find");
    /* These two come and go with the cursor. On the right, they do not push the others about. */
    if (app->trail.count)
        draw_hint_right(&pen, "Bksp back");
    if (next)
        draw_hint_right(&pen, arena_printf(scratch, "Enter %s", next));
    draw_key_hints(app, &pen);
}

static void draw_activity(const struct app *app, struct pen *pen, struct arena *scratch)
{
    const struct pane *pane = app->pane;
    struct formatted count = format_count((int64_t)pane->match_count);

    if (app->jobs_running > app->quiet_jobs)
        pen_right(pen, STYLE_MATCH_INK, " working ");
    if (!filter_is_set(&app->matcher.filter) || !pane->matches_known)
        return;
    if (!pane->match_count)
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

/* A question that the run cannot answer says why, in its framework's terms. */
static void draw_pane(struct app *app, struct rect area, struct arena *scratch)
{
    struct pane *pane = app->pane;
    const char *why = pane_why_blank(app);

    if (why)
        draw_notice(area, arena_printf(scratch, "%c%s.", toupper((unsigned char)*why), why + 1));
    else
        pane->type->draw(app, pane, area);
}

void app_draw(struct app *app)
{
    struct rect screen = {0, 0, LINES, COLS}, area = screen;
    struct pen bottom = pen_in(take_bottom(&area, 1), 0), top = pen_in(take_top(&area, 1), 0);
    struct arena scratch = {0};
    int cursor = -1;

    erase();
    draw_top(app, top, &scratch);
    if (tab_panes_lines(app))
        tab_panes_draw(app, pen_in(take_top(&area, 1), 0));
    follow_draw(app, take_top(&area, follow_lines(app)));
    draw_pane(app, area, &scratch);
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
