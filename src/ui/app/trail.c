/* From a row to its evidence, and back. */
#include "ui/app/app.h"
#include "ui/app/list.h"

enum { LONGEST_TRAIL = 200 };

static const struct {
    const struct report *report; /* NULL for the timeline */
    const char *name;
} leads[LEAD_NONE] = {{&op_tree_report, "op"},
                      {NULL, "events"},
                      {&hlo_report, "HLO"},
                      {&source_report, "source"},
                      {&memory_report, "buffers"}};

struct visit visit_now(const struct app *app)
{
    struct visit visit = {app->pane, app->query, app->search, app->on_trail, app->focus, {0}, {0}};

    if (app->pane->list)
        visit.list_place = app->pane->list->place;
    if (app->pane->place)
        memcpy(visit.place, app->pane->place, app->pane->place_size);
    return visit;
}

void visit_return(struct app *app, const struct visit *visit)
{
    app_show(app, visit->pane);
    app->query = visit->query;
    app->on_trail = visit->on_trail;
    app->focus = visit->focus;
    search_set(app, &visit->search);
    if (app->pane->list)
        list_return(app->pane->list, visit->list_place);
    if (app->pane->place)
        memcpy(app->pane->place, visit->place, app->pane->place_size);
}

void trail_remember(struct app *app)
{
    if (app->trail.count == LONGEST_TRAIL)
        memmove(app->trail.items, app->trail.items + 1, --app->trail.count * sizeof *app->trail.items);
    vec_push(&app->trail, visit_now(app));
}

void trail_back(struct app *app, void *self, int argument)
{
    if (app->trail.count)
        visit_return(app, &app->trail.items[--app->trail.count]);
    else
        app_say(app, "This is where you started");
}

struct evidence selected_evidence(struct app *app)
{
    if (app->pane->type->evidence)
        return app->pane->type->evidence(app, app->pane);
    return app->pane->list ? list_evidence(app->pane->list) : (struct evidence){0};
}

static void set_focus(struct app *app, struct evidence evidence)
{
    struct focus focus = {.is = evidence, .op = evidence.op ? *evidence.op : op_blank("")};
    const char **texts[] = {&focus.op.name,  &focus.op.program, &focus.op.source,     &focus.op.provenance,
                            &focus.op.stack, &focus.is.program, &focus.is.event_name, &focus.is.source};

    for (size_t i = 0; i < COUNT(texts); i++)
        *texts[i] = *texts[i] ? arena_text(&app->arena, *texts[i], strlen(*texts[i])) : NULL;

    app->focus = focus;
    app->focus.is.op = evidence.op ? &app->focus.op : NULL;
}

static bool has_hlo(const struct app *app, const struct op *op)
{
    for (size_t i = 0; *op->program && i < app->run->hosts.count; i++)
        if (host_find_program(app->run->hosts.items[i], op->program_id))
            return true;
    return false;
}

static bool leads_to(struct app *app, const struct evidence *evidence, enum lead lead)
{
    const struct op *op = evidence->op;
    bool has_events = app->run->span.from_ps <= app->run->span.until_ps;

    if (lead <= LEAD_EVENTS && evidence->never_ran)
        return false;
    if (lead == LEAD_OP)
        return op && has_events;
    if (lead == LEAD_EVENTS)
        return has_events && (op || evidence->track || evidence->event_name || evidence->has_range);
    if (lead == LEAD_SOURCE)
        return evidence->source || (op && *op->source);
    return evidence->program || (op && has_hlo(app, op));
}

/* From the op tree, and on from wherever that led: events, HLO, source, buffers. From anywhere else: the op. */
static enum lead next_lead(struct app *app, const struct evidence *evidence)
{
    enum lead here = LEAD_OP;

    while (here < LEAD_NONE && leads[here].report != app->pane->kind.report)
        here++;
    if (here == LEAD_NONE && evidence->program)
        return LEAD_BUFFERS;
    bool goes_on = here == LEAD_OP || (here < LEAD_NONE && app->on_trail);
    enum lead first = goes_on                                                            ? here + 1
                      : here == LEAD_NONE && (evidence->track || evidence->events_first) ? LEAD_EVENTS
                                                                                         : LEAD_OP;
    for (unsigned i = 0; i < LEAD_NONE; i++) {
        enum lead lead = (enum lead)((first + i) % LEAD_NONE);

        if (lead != here && leads_to(app, evidence, lead))
            return lead;
    }
    return LEAD_NONE;
}

const char *trail_next_name(struct app *app)
{
    struct evidence evidence = selected_evidence(app);
    enum lead lead = next_lead(app, &evidence);

    return evidence.pane ? app_pane(app, evidence.pane)->title : lead == LEAD_NONE ? NULL : leads[lead].name;
}

void trail_follow(struct app *app, void *self, int lead)
{
    struct evidence evidence = selected_evidence(app);
    bool from_op = app->on_trail || app->pane->kind.report == &op_tree_report;

    if (evidence.met_host && lead == LEAD_EVENTS) {
        trail_remember(app);
        reload_to_meeting(app, evidence.host, evidence.met_host, evidence.range);
        return;
    }
    if (!leads_to(app, &evidence, (enum lead)lead)) {
        app_say(app, "The selection has no %s to go to", leads[lead].name);
        return;
    }
    trail_remember(app);
    if (evidence.ran_as && lead != LEAD_HLO && lead != LEAD_SOURCE)
        evidence.op = evidence.ran_as;
    set_focus(app, evidence);
    app_show(app, app_pane_of(app, leads[lead].report));
    app->on_trail = from_op;
    app->pane->type->reveal(app, app->pane);
}

void trail_compare(struct app *app, void *self, int argument)
{
    struct evidence evidence = selected_evidence(app);

    trail_remember(app);
    if (evidence.has_step && !app->run->baseline)
        app->query.scope.step = evidence.step;
    app_show(app, app_pane_of(app, &diff_report));
}

void trail_enter(struct app *app, void *self, int argument)
{
    struct evidence evidence = selected_evidence(app);
    enum lead lead = next_lead(app, &evidence);
    struct card card = {0};

    if (evidence.pane) {
        trail_remember(app);
        set_focus(app, evidence);
        app->query.scope.step = evidence.has_step ? evidence.step : app->query.scope.step;
        app->query.grouping = evidence.grouping ? evidence.grouping : app->query.grouping;
        app_show(app, app_pane(app, evidence.pane));
        if (app->pane->kind.report == &allocations_report)
            app->pane->type->reveal(app, app->pane);
        return;
    }
    if (lead != LEAD_NONE) {
        trail_follow(app, self, (int)lead);
        return;
    }
    app_describe(app, &card);
    if (card.title)
        page_open(&app->overlay, &card);
    card_free(&card);
}
