/* One program as HLO text, with time in the margin, and the moves along its edges. */
#include "ui/app/list.h"
#include "ui/app/op_card.h"
#include "ui/panes/pane_parts.h"

enum { SCROLL_STEP = 24 };

struct hlo_choice {
    uint64_t program; /* the hash of its name; any other value picks the first */
    struct list_sort sort;
};

struct hlo_result {
    struct listing listing;
    const struct timed_program *program; /* NULL if there is none */
    struct table table;
    const uint32_t *order;
};

struct hlo_pane {
    struct pane pane;
    struct list list;
    struct {
        uint64_t program;
    } place;
    const struct hlo_result *result;
    int scrolled; /* characters off the left edge */
    bool seeking;
};

static const void *compute(struct request *request, const void *input, size_t size, struct error *err)
{
    const struct hlo_choice *choice = input;
    struct hlo_result *result = arena_new(request->arena, struct hlo_result, 1);

    result->listing = listing_begin(request);
    for (size_t i = 0; i < result->listing.program_count; i++)
        if (!i || hash_text(result->listing.programs[i].is.program->name) == choice->program)
            result->program = &result->listing.programs[i];
    if (result->program)
        listing_add(&result->listing, result->program, request);
    result->table = listing_table(&result->listing, request->arena);
    result->order = list_sort_table(&result->table, choice->sort, request->arena);
    return result;
}

static const struct listing_line *selected_line(const struct hlo_pane *self)
{
    const struct listing_line *line = list_selected_row(&self->list);

    return line && line->node ? line : NULL;
}

static bool select_name(struct hlo_pane *self, const char *name)
{
    const struct listing *listing = &self->result->listing;

    for (size_t row = 0; row < listing->lines.count; row++) {
        if (listing->lines.items[row].node && equals(listing->lines.items[row].name, name)) {
            list_select_row(&self->list, row);
            return true;
        }
    }
    return false;
}

static void update(struct app *app, struct pane *pane)
{
    struct hlo_pane *self = (struct hlo_pane *)pane;
    struct hlo_choice choice = {self->place.program, self->list.sort};
    struct query query = query_for_scope(&app->query);

    self->result = slot_get(app, &self->list.slot, (struct recipe){compute, &query, &choice, sizeof choice});
    if (self->list.slot_serial != self->list.slot.serial)
        list_set_table(&self->list, &self->result->table, self->result->order);
    self->list.slot_serial = self->list.slot.serial;
    if (self->seeking && slot_is_current(&self->list.slot)) {
        self->seeking = false;
        if (app->focus.is.op && !select_name(self, app->focus.op.name))
            app_say(app, "%s is not in the HLO that this scope shows", app->focus.op.name);
    }
    list_update(app, pane);
}

static bool uses(const Hlo__Instruction *user, const Hlo__Instruction *operand)
{
    for (size_t i = 0; i < user->n_operand_ids; i++)
        if (user->operand_ids[i] == operand->id)
            return true;
    return false;
}

/* The operands and users of the selection are marked, and an instruction's name and opcode stand out. */
static void draw_text(const struct list *list, size_t row, struct pen *pen, int style)
{
    const struct hlo_pane *self = (const struct hlo_pane *)((const char *)list - offsetof(struct hlo_pane, list));
    const struct listing_line *line = table_row(list->table, row, NULL), *selected = selected_line(self);
    const char *text = line->text + 2;

    if (!line->node) {
        pen_text(pen, style == STYLE_PLAIN ? STYLE_ACCENT : style, line->text);
        return;
    }
    bool feeds = selected && uses(selected->node->instruction, line->node->instruction);
    bool reads = selected && uses(line->node->instruction, selected->node->instruction);
    pen_text(pen, style == STYLE_SELECTED ? style : STYLE_WARNING, feeds ? "[ " : reads ? "] " : "  ");
    const char *shape = strstr(text, " = "), *call = shape ? shape + strlen(" = ") + strlen(line->op.shape) : text;
    const char *const ends[] = {shape ? shape : text, call, call + 1 + strlen(line->opcode), text + strlen(text)};
    static const int styles[] = {STYLE_STRONG, STYLE_DIM, STYLE_GREEN, STYLE_PLAIN};
    for (int skipped = 0; skipped < self->scrolled && *text; skipped++)
        text_decode(&text);
    for (size_t i = 0; i < COUNT(ends); i++) {
        if (ends[i] > text && ends[i] <= ends[COUNT(ends) - 1]) {
            /* A long shape would push the opcode off the screen; scrolling shows it whole. */
            struct pen part = {pen->y, pen->x, i == 1 && !self->scrolled ? MIN(pen->x + COLS / 3, pen->end) : pen->end};

            pen_printf(&part, style == STYLE_PLAIN ? styles[i] : style, "%.*s", (int)MIN(ends[i] - text, 2000), text);
            pen->x = part.x;
            text = ends[i];
        }
    }
}

static void describe_line(const struct hlo_pane *self, struct card *card, bool whole)
{
    const struct listing_line *line = selected_line(self);

    if (!line)
        return;
    struct op op = line->row ? line->row->op : line->op;
    card_set_title(card, line->name);
    op.expression = line->text + 2;
    op.stack = hlo_stack(self->result->program->is.hlo, line->node->instruction, &card->arena);
    if (line->row) {
        card_printf(card, "runs", "%s %s %s", format_count(line->occurrences).text, glyph("×", "x"),
                    format_time(line->row->mean_ps).text);
        if (whole)
            op_describe_working(card, &line->row->usage, &line->row->peaks);
    }
    if (line->flops > 0 || line->bytes > 0)
        card_printf(card, "one run", "%s, %s", format_decimal((double)line->flops, "FLOP").text,
                    format_decimal((double)line->bytes, "B").text);
    card_add(card, "in", line->computation);
    op_describe(card, &op, whole);
}

static void describe(struct app *app, struct pane *pane, struct card *card)
{
    describe_line((struct hlo_pane *)pane, card, true);
}

static void draw(struct app *app, struct pane *pane, struct rect area)
{
    struct hlo_pane *self = (struct hlo_pane *)pane;
    const struct timed_program *program = self->result ? self->result->program : NULL;
    struct card card = {0};

    if (program) {
        struct rect panel = take_details(app, &area, area.height >= 12 ? 3 + area.height / 24 : 0);
        struct pen pen = pen_in(take_top(&area, 1), 0);

        pen_printf(&pen, STYLE_STRONG, " %s", program->is.program->name);
        pen_printf(&pen, STYLE_DIM, "  %s instructions; ", format_count(program->is.hlo->node_count).text);
        pen_printf(&pen, STYLE_DIM, program->time_ps ? "%s of ops" : "no op of it ran",
                   format_time(program->time_ps).text);
        describe_line(self, &card, false);
        draw_rule(take_top(&panel, 1), card.title ? card.title : "");
        card_draw(&card, panel);
    }
    list_draw(&self->list, area);
    card_free(&card);
}

static void go_to_name(struct app *app, int64_t unused, const char *name)
{
    trail_remember(app);
    if (!select_name((struct hlo_pane *)app->pane, name))
        app_say(app, "The filter hides %s", name);
}

static bool calls(const Hlo__Instruction *caller, const struct hlo_computation *computation)
{
    for (size_t i = 0; i < caller->n_called_computation_ids; i++)
        if (caller->called_computation_ids[i] == computation->message->id)
            return true;
    return false;
}

enum edge { EDGE_OPERANDS, EDGE_USERS, EDGE_CALLEES, EDGE_CALLERS };

static void offer(struct app *app, const struct hlo_node *node)
{
    struct arena scratch = {0};

    menu_add(
        &app->overlay, node->instruction->name,
        arena_printf(&scratch, "%s  %.60s", node->instruction->opcode, shape_text(node->instruction->shape, &scratch)),
        0, false);
    arena_free(&scratch);
}

static void offer_neighbours(struct app *app, const struct hlo_program *hlo, const struct hlo_node *here,
                             enum edge edge)
{
    const Hlo__Instruction *instruction = here->instruction;

    for (size_t i = 0; edge == EDGE_OPERANDS && i < instruction->n_operand_ids; i++)
        if (hlo_operand(hlo, instruction, i))
            offer(app, hlo_operand(hlo, instruction, i));
    for (size_t i = 0; edge == EDGE_CALLEES && i < instruction->n_called_computation_ids; i++)
        if (hlo_callee(hlo, instruction, i) && hlo_callee(hlo, instruction, i)->root != NONE)
            offer(app, &hlo->nodes[hlo_callee(hlo, instruction, i)->root]);
    for (const struct hlo_node *node = hlo->nodes; node < hlo->nodes + hlo->node_count; node++)
        if (edge == EDGE_USERS
                ? node->computation == here->computation && uses(node->instruction, instruction)
                : edge == EDGE_CALLERS && calls(node->instruction, &hlo->computations[here->computation]))
            offer(app, node);
}

static void walk(struct app *app, void *pane, int edge)
{
    static const char *const words[][2] = {{"Operands", "It has no operands"},
                                           {"Users", "Nothing in this computation uses it"},
                                           {"Roots of what it calls", "It calls no computation"},
                                           {"Callers", "Nothing calls this computation"}};
    struct hlo_pane *self = pane;

    if (!selected_line(self))
        return;
    menu_open(&app->overlay, words[edge][0], go_to_name);
    offer_neighbours(app, self->result->program->is.hlo, selected_line(self)->node, (enum edge)edge);
    if (!menu_settle(app, &app->overlay))
        app_say(app, "%s", words[edge][1]);
}

/* From the longest instruction to the next longest, and round again. */
static void go_to_next_longest(struct app *app, void *pane, int argument)
{
    struct hlo_pane *self = pane;
    const struct listing_line *here = selected_line(self), *next = NULL, *longest = NULL;

    for (size_t i = 0; self->result && i < self->result->listing.lines.count; i++) {
        const struct listing_line *line = &self->result->listing.lines.items[i];

        /* The op table is in order of time. */
        if (line->row && (!longest || line->row < longest->row))
            longest = line;
        if (line->row && here && here->row && line->row > here->row && (!next || line->row < next->row))
            next = line;
    }
    if (longest)
        select_name(self, (next ? next : longest)->name);
    else
        app_say(app, "No instruction here has a time");
}

static void scroll_sideways(struct app *app, void *pane, int direction)
{
    struct hlo_pane *self = pane;

    self->scrolled = MAX(self->scrolled + direction * SCROLL_STEP, 0);
}

static void choose_program(struct app *app, int64_t unused, const char *name)
{
    struct hlo_pane *self = (struct hlo_pane *)app->pane;

    trail_remember(app);
    self->place.program = hash_text(name);
}

static void pick_program(struct app *app, void *pane, int argument)
{
    const struct hlo_result *result = ((struct hlo_pane *)pane)->result;
    char remark[96];

    if (!result || !result->program)
        return;
    menu_open(&app->overlay, "Program, longest first", choose_program);
    for (size_t i = 0; i < result->listing.program_count; i++) {
        const struct timed_program *program = &result->listing.programs[i];

        snprintf(remark, sizeof remark, "%8s %8s instructions",
                 program->time_ps ? format_time(program->time_ps).text : "",
                 format_count(program->is.hlo->node_count).text);
        menu_add(&app->overlay, program->is.program->name, remark, 0, program == result->program);
    }
}

static void reveal(struct app *app, struct pane *pane)
{
    struct hlo_pane *self = (struct hlo_pane *)pane;

    self->place.program = hash_text(app->focus.is.program ? app->focus.is.program : app->focus.op.program);
    self->seeking = true;
    self->scrolled = 0;
}

static const char *shown_program(const struct pane *pane)
{
    const struct hlo_result *result = ((const struct hlo_pane *)pane)->result;

    return result && result->program && result->program != result->listing.programs ? result->program->is.program->name
                                                                                    : NULL;
}

/* clang-format off */
static const struct binding bindings[] = {
    {{'['},            walk,               EDGE_OPERANDS, "Go to an operand; they are marked [", "[/] operand/user"},
    {{']'},            walk,               EDGE_USERS,    "Go to a user; they are marked ]", NULL},
    {{'i'},            walk,               EDGE_CALLEES,  "Go into the fusion or called computation", "i/u in/out"},
    {{'u'},            walk,               EDGE_CALLERS,  "Go up to the caller", NULL},
    {{'*', 'x'},       go_to_next_longest, 0,             "Go to the longest instruction; again, to the next longest", "* longest"},
    {{KEY_LEFT, 'h'},  scroll_sideways,    -1,            "Scroll left", NULL},
    {{KEY_RIGHT, 'l'}, scroll_sideways,    1,             "Scroll right", NULL},
    {{'p'},            pick_program,       0,             "Pick a program", "p program"},
};
/* clang-format on */
const struct keymap hlo_keymap = KEYMAP("HLO", bindings);

struct pane *hlo_pane_new(const struct pane_kind *kind)
{
    static const struct pane_type type = {
        .update = update, .draw = draw, .describe = describe, .reveal = reveal, .shown_program = shown_program};
    struct hlo_pane *self = xcalloc(1, sizeof *self);

    self->list.draw_name = draw_text;
    self->list.blanks_unknown = true;
    self->pane = list_pane(&type, "hlo", "HLO", &self->list);
    self->pane.place = &self->place;
    self->pane.place_size = sizeof self->place;
    return &self->pane;
}
