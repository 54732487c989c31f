/* The keys that work in every pane, and the help page. */
#include "ui/app/app.h"
#include "ui/app/follow.h"
#include "ui/app/list.h"

static void show_main(struct app *app, void *self, int index)
{
    app_show(app, app->panes.items[index]);
}

static void choose_pane(struct app *app, int64_t index, const char *name)
{
    app_show(app, app->panes.items[index]);
}

static void show_more(struct app *app, void *self, int argument)
{
    menu_open(&app->overlay, "More panes", choose_pane);
    for (size_t i = MAIN_PANES; i < app->panes.count; i++) {
        const struct pane *pane = app->panes.items[i];

        menu_add(&app->overlay, pane->name, report_find(pane->name)->help, (int64_t)i, pane == app->last_extra);
    }
}

static void cycle_tabs(struct app *app, void *self, int direction)
{
    int tabs = MAIN_PANES + (app->last_extra != NULL), tab = 0;

    while (tab < MAIN_PANES && app->panes.items[tab] != app->pane)
        tab++;
    tab = (tab + tabs + direction) % tabs;
    app_show(app, tab < MAIN_PANES ? app->panes.items[tab] : app->last_extra);
}

static void show_details(struct app *app, void *self, int argument)
{
    struct card card = {0};

    app_describe(app, &card);
    if (card.title)
        page_open(&app->overlay, &card);
    else
        app_say(app, "Nothing is selected");
    card_free(&card);
}

static void add_keymap(struct card *card, const struct keymap *keymap)
{
    card_add(card, NULL, keymap->title);
    for (size_t i = 0; i < keymap->count; i++)
        card_add(card, binding_keys(&keymap->bindings[i], &card->arena), keymap->bindings[i].help);
}

static void show_help(struct app *app, void *self, int argument)
{
    const struct table *table = app->pane->list ? app->pane->list->table : NULL;
    struct card card = {0};

    card_set_title(&card, "Help");
    if (app->pane->kind.keymap)
        add_keymap(&card, app->pane->kind.keymap);
    if (table && table->is_tree)
        add_keymap(&card, &tree_keymap);
    if (app->pane->list)
        add_keymap(&card, &list_keymap);
    if (app->reload.following)
        add_keymap(&card, &follow_keymap);
    add_keymap(&card, &global_keymap);
    card_add(&card, NULL, "Patterns");
    card_add(&card, "fusion|dot", "PCRE2 over names; case counts only if the pattern has a capital");
    card_add(&card, "category:copy",
             "Another field: shape, category, provenance, source, or arg (an event's name=value)");
    card_add(&card, "Up Down", "In a prompt, recall earlier patterns");
    card_add(&card, NULL, table ? "Columns" : "");
    for (size_t i = 0; table && i < table->column_count; i++)
        if (table->columns[i].showing != SHOW_NEVER)
            card_add(&card, table->columns[i].title, table->columns[i].help);
    page_open(&app->overlay, &card);
}

static void cancel(struct app *app, void *self, int argument)
{
    search_set(app, &(struct search){0});
}

static void toggle_mouse(struct app *app, void *self, int argument)
{
    app_say(app,
            terminal_toggle_mouse() ? "Mouse on: click to select, and turn the wheel to zoom or scroll" : "Mouse off");
}

static void toggle_details(struct app *app, void *self, int argument)
{
    app->hides_details = !app->hides_details;
    app_say(app, app->hides_details ? "Details hidden; D shows them again" : "Details shown");
}

static void redraw(struct app *app, void *self, int argument)
{
    clearok(curscr, true);
}

static void quit(struct app *app, void *self, int argument)
{
    app->quit = true;
}

/* clang-format off */
static const struct binding bindings[] = {
    {{'1'},              show_main,       PANE_OVERVIEW,   "Overview", NULL},
    {{'2'},              show_main,       PANE_TIMELINE,   "Timeline", NULL},
    {{'3'},              show_main,       PANE_OPS,        "Op tree", NULL},
    {{'4'},              show_main,       PANE_MEMORY,     "Memory", NULL},
    {{'5'},              show_main,       PANE_STEPS,      "Steps", NULL},
    {{'6'},              show_more,       0,               "Choose another pane: input, kernels, collectives, HLO and more", NULL},
    {{KEY_TAB},          cycle_tabs,      1,               "Next pane", NULL},
    {{KEY_BTAB},         cycle_tabs,      -1,              "Previous pane", NULL},
    {{'/'},              search_open,     0,               "Search as you type", "/ search"},
    {{'n'},              search_step,     SEARCH_NEXT,     "Next match", NULL},
    {{'N'},              search_step,     SEARCH_PREVIOUS, "Previous match", NULL},
    {{KEY_ESCAPE},       cancel,          0,               "End the search", NULL},
    {{'&'},              filter_open,     0,               "Filter every pane; an empty pattern shows all again", "& filter"},
    {{'S'},              scope_menu_open, 0,               "Narrow every pane to a step, host, device or program", "S scope"},
    {{'}'},              step_wish,       STEP_WISH_NEXT,  "Narrow every pane to the next step", NULL},
    {{'{'},              step_wish,       STEP_WISH_PREVIOUS, "Narrow every pane to the previous step", NULL},
    {{'='},              trail_compare,   0,               "Compare the selected step, or the one in scope, with the median step", NULL},
    {{'X'},              scope_clear,     0,               "Clear the scope and the filter", NULL},
    {{KEY_RETURN},       trail_enter,     0,               "Go to the evidence; the bottom line says which", NULL},
    {{KEY_BACKSPACE},    trail_back,      0,               "Go back", NULL},
    {{'o'},              trail_follow,    LEAD_OP,         "Go to the selection's op", NULL},
    {{'e'},              trail_follow,    LEAD_EVENTS,     "Go to its events", NULL},
    {{'H'},              trail_follow,    LEAD_HLO,        "Go to its HLO", NULL},
    {{'c'},              trail_follow,    LEAD_SOURCE,     "Go to its line of code", NULL},
    {{'b'},              trail_follow,    LEAD_BUFFERS,    "Go to its buffers", NULL},
    {{'v'},              show_details,    0,               "View all details of the selection", "v details"},
    {{'D'},              toggle_details,  0,               "Hide or show the details under the pane", NULL},
    {{'y'},              share_copy,      0,               "Send the selection's name to the clipboard", NULL},
    {{'Y'},              share_command,   0,               "Show the command that reopens this view", NULL},
    {{'W'},              share_save,      0,               "Write the table to a CSV file", NULL},
    {{'r'},              reload_now,      0,               "Load the profile again, and keep the view", NULL},
    {{'R'},              reload_pick,     0,               "Pick another run of the log directory", NULL},
    {{'M'},              toggle_mouse,    0,               "Turn the mouse on or off", NULL},
    {{KEY_CONTROL('l')}, redraw,          0,               "Redraw the screen", NULL},
    {{'?'},              show_help,       0,               "Help", NULL},
    {{'q'},              quit,            0,               "Close what is open, then quit", "q quit"},
    {{'%'},              what_if_open,    0,               "What if the selection were faster: the new step, and its path", "% what if"},
};
/* clang-format on */

const struct keymap global_keymap = KEYMAP("Everywhere", bindings);
