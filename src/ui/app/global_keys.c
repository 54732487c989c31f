/* The keys that work in every pane. */
#include "ui/app/app.h"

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
static const struct binding tab_bindings[] = {
    {{'1'},      tab_open,    TAB_OVERVIEW, "Overview: the short answer to each question", NULL},
    {{'2'},      tab_open,    TAB_TIMELINE, "Timeline", NULL},
    {{'3'},      tab_open,    TAB_OPS,      "Ops: what does the model spend its time on?", NULL},
    {{'4'},      tab_open,    TAB_MEMORY,   "Memory: what filled the memory?", NULL},
    {{'5'},      tab_open,    TAB_STEPS,    "Steps: why is the step slow?", NULL},
    {{'6'},      tab_open,    TAB_RANKS,    "Ranks: which rank is late?", NULL},
    {{'7'},      tab_open,    TAB_DIFF,     "Diff: what changed?", NULL},
    {{KEY_TAB},  tab_walk,    1,            "Next pane of the question, then the next tab", NULL},
    {{KEY_BTAB}, tab_walk,    -1,           "Previous pane", NULL},
    {{':'},      finder_open, 0,            "Find any pane or action by a few letters", NULL},
};

static const struct binding search_bindings[] = {
    {{'/'},        search_open,     0,                  "Search as you type", "/ search"},
    {{'n'},        search_step,     SEARCH_NEXT,        "Next match", NULL},
    {{'N'},        search_step,     SEARCH_PREVIOUS,    "Previous match", NULL},
    {{KEY_ESCAPE}, cancel,          0,                  "End the search", NULL},
    {{'&'},        filter_open,     0,                  "Filter every pane; an empty pattern shows all again", "& filter"},
    {{'S'},        scope_menu_open, 0,                  "Scope: narrow every pane to a step, host, device or program", "S scope"},
    {{'}'},        step_wish,       STEP_WISH_NEXT,     "Narrow every pane to the next step", NULL},
    {{'{'},        step_wish,       STEP_WISH_PREVIOUS, "Narrow every pane to the previous step", NULL},
    {{'X'},        scope_clear,     0,                  "Clear the scope and the filter", NULL},
};

static const struct binding trail_bindings[] = {
    {{KEY_RETURN},    trail_enter,  0,           "Go to the evidence; the bottom line says which", NULL},
    {{KEY_BACKSPACE}, trail_back,   0,           "Go back", NULL},
    {{'o'},           trail_follow, LEAD_OP,     "Go to the selection's op", NULL},
    {{'e'},           trail_follow, LEAD_EVENTS, "Go to its events", NULL},
    {{'c'},           trail_follow, LEAD_SOURCE, "Go to its line of code", NULL},
    {{'v'},           show_details, 0,           "View all details of the selection", "v details"},
    {{'%'},           what_if_open, 0,           "What if the selection were faster: the new step, and its path", "% what if"},
};

static const struct binding program_bindings[] = {
    {{'H'}, trail_follow, LEAD_HLO,     "Go to the selection's HLO", NULL},
    {{'b'}, trail_follow, LEAD_BUFFERS, "Go to its buffers", NULL},
};

static const struct binding run_bindings[] = {
    {{'C'}, reload_pick,   1, "Compare with an earlier run, or with a path that you type", NULL},
    {{'A'}, reload_swapped, 0, "Swap before and after", NULL},
    {{'='}, trail_compare, 0, "Compare the selected step, or the one in scope, with the median step", NULL},
    {{'R'}, reload_pick,   0, "Open another run of the log directory", NULL},
    {{'r'}, reload_now,    0, "Reload the profile, and keep the view", NULL},
};

static const struct binding share_bindings[] = {
    {{'Y'}, share_command, 0, "Copy the command that shows this view", "Y/T copy"},
    {{'T'}, share_table,   0, "Copy the table, as Markdown", NULL},
    {{'y'}, share_copy,    0, "Copy the selection's name", NULL},
    {{'W'}, share_save,    0, "Write the whole table to a CSV file", NULL},
};

static const struct binding screen_bindings[] = {
    {{'D'},              toggle_details, 0, "Hide or show the details under the pane", NULL},
    {{'M'},              toggle_mouse,   0, "Turn the mouse on or off", NULL},
    {{KEY_CONTROL('l')}, redraw,         0, "Redraw the screen", NULL},
    {{'?'},              help_open,      0, "Help", NULL},
    {{'q'},              quit,           0, "Quit, or close what is open", "q quit"},
};
/* clang-format on */

const struct keymap tab_keymap = KEYMAP("Questions and their panes", tab_bindings);
static const struct keymap search_keymap = KEYMAP("Search and narrow", search_bindings),
                           trail_keymap = KEYMAP("From the selection", trail_bindings),
                           program_keymap = KEYMAP_FOR(RUN_PROGRAMS, "In XLA's programs", program_bindings),
                           run_keymap = KEYMAP("Compare, and other runs", run_bindings),
                           share_keymap = KEYMAP("Share", share_bindings),
                           screen_keymap = KEYMAP("The screen", screen_bindings);

const struct keymap *const global_keymaps[] = {&tab_keymap, &search_keymap, &trail_keymap,  &program_keymap,
                                               &run_keymap, &share_keymap,  &screen_keymap, NULL};
