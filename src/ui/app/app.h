/* app.h - the state of the whole screen, and what a pane is. All of it belongs to the UI thread. */
#ifndef APP_H
#define APP_H
#include "analysis/events/matches.h"
#include "report/reports.h"
#include "ui/app/pane_kind.h"
#include "ui/app/reload.h"
#include "ui/app/tabs.h"
#include "ui/widgets/keys.h"
#include "ui/widgets/overlay.h"
#include "ui/widgets/prompt.h"
#include "ui/widgets/source_file.h"

/* Where Enter leads from an op, in turn. */
enum lead { LEAD_OP, LEAD_EVENTS, LEAD_HLO, LEAD_SOURCE, LEAD_BUFFERS, LEAD_NONE };

struct pane_type {
    /* Runs before each key and each frame: asks for results, and brings the pane in line with the scope. */
    void (*update)(struct app *app, struct pane *pane);
    void (*draw)(struct app *app, struct pane *pane, struct rect area);

    /* The rest may be NULL. The pane's list then stands in, if it has one. */
    void (*destroy)(struct pane *pane);
    void (*describe)(struct app *app, struct pane *pane, struct card *card);
    struct evidence (*evidence)(struct app *app, struct pane *pane);
    void (*click)(struct app *app, struct pane *pane, int y, int x);

    /* Moves to what app->focus names, now or when its results are there. */
    void (*reveal)(struct app *app, struct pane *pane);

    /* For the command that reopens the view: NULL if it is the program that the pane would open on anyway. */
    const char *(*shown_program)(const struct pane *pane);

    /* Takes over the view, beyond its list, that the same pane had of the run before. */
    void (*carry)(struct app *app, struct pane *pane, struct pane *before);
};

enum { LARGEST_PLACE = 160 };

struct pane {
    const struct pane_type *type;
    struct pane_kind kind;
    const char *name, *title;
    struct list *list; /* or NULL */
    int lines_above;   /* between it and the tabs */

    /* The plain bytes that say where the user is, beyond the list. Backspace and a cancelled search put them back. */
    void *place;
    size_t place_size;

    /* Set by its update while there is a search. */
    size_t match_count, match_number; /* the number is 0 unless a match is selected */
    bool matches_known;
};

/* Where it is drawn, for a pane that must know before it draws. */
static inline struct rect pane_area(const struct pane *pane)
{
    return (struct rect){1 + pane->lines_above, 0, MAX(LINES - 2 - pane->lines_above, 0), COLS};
}

/* A list's selection is a key, so it survives a new table. The row is only where to look first. */
struct list_place {
    uint64_t key;
    size_t row, top;
};

/* What Enter last led from. Its text is a copy, since the result that it came from may go. */
struct focus {
    struct evidence is;
    struct op op;
};

/* A moment to come back to. */
struct visit {
    struct pane *pane;
    struct query query;
    struct search search;
    bool on_trail;
    struct focus focus;
    struct list_place list_place;
    int64_t place[LARGEST_PLACE / sizeof(int64_t)];
};

enum search_move { SEARCH_STAY, SEARCH_HERE, SEARCH_NEXT, SEARCH_PREVIOUS };

/* Granted once the steps are found. */
enum step_wish { STEP_WISH_NONE, STEP_WISH_MENU, STEP_WISH_NEXT, STEP_WISH_PREVIOUS };

struct app {
    const struct run *run;
    const char *const *arguments; /* the paths that were opened, ending in NULL */
    const char *hardware;
    unsigned traits; /* enum run_trait */
    struct source_places sources;
    struct range zoom; /* the timeline's window, for the command line; NO_TIME until there is one */
    struct query query;

    VEC(struct pane *) panes;         /* by tab */
    struct pane *pane, *fronts[TABS]; /* a tab opens on its front */
    struct overlay overlay;
    struct prompt prompt;
    struct reload reload;
    struct slot steps;
    enum step_wish step_wish;

    struct search search;
    struct matcher matcher; /* the search, compiled */
    uint64_t search_serial;
    enum search_move search_move; /* asked for; the pane's update makes it once it knows the matches */

    const char *supposed; /* what the prompt for a factor is about */
    struct visit before_prompt;
    VEC(struct visit) trail;
    bool on_trail; /* Enter led here from an op, so it goes on to that op's next evidence */
    struct focus focus;

    char message[1024];
    bool message_warns, hides_details, quit;
    int job_pipe[2], jobs_running, quiet_jobs;
    int64_t job_started_at;
    struct arena arena;
};

static inline bool app_has(const struct app *app, unsigned traits)
{
    return (app->traits & traits) == traits;
}

/* The lines under a pane that describe its selection. */
static inline struct rect take_details(const struct app *app, struct rect *area, int height)
{
    return take_bottom(area, app->hides_details ? 0 : height);
}

/* Shown at the bottom until the next key. */
__attribute__((format(printf, 2, 3))) void app_say(struct app *app, const char *format, ...);
__attribute__((format(printf, 2, 3))) void app_warn(struct app *app, const char *format, ...);

/* Any of the names may be NULL. */
void app_start(struct app *app, const char *pane_name, const char *sort_column, const char *selected_row);
void app_show(struct app *app, struct pane *pane);
/* By its own name or that of its report. */
struct pane *app_pane(struct app *app, const char *name);
/* NULL stands for the timeline. */
struct pane *app_pane_of(struct app *app, const struct report *report);
void app_key(struct app *app, const struct input *input);
void app_update(struct app *app);
void app_describe(struct app *app, struct card *card);

/* Frees all but the run. No job may be running. */
void app_free(struct app *app);

/* frame.c */
void app_draw(struct app *app);
/* False if it is not on the lines of tabs and panes. */
bool frame_click(struct app *app, const struct input *input);

/* keymaps.c */
struct active_keymap {
    const struct keymap *keymap;
    void *self;
};

/* The first that has a key takes it. */
struct keymaps {
    struct active_keymap items[16];
    size_t count;
};

struct keymaps app_keymaps(const struct app *app);
void app_press(struct app *app, int key);
/* One binding of one of them, with just the keys that reach it; with none if it is of no use in this run. */
struct binding keymaps_offer(const struct app *app, const struct keymaps *keymaps, size_t map, size_t index);

/* finder.c */
void finder_open(struct app *app, void *self, int argument);
void help_open(struct app *app, void *self, int argument);

/* search.c */
void search_set(struct app *app, const struct search *search);
void search_open(struct app *app, void *self, int argument);
void filter_open(struct app *app, void *self, int argument);
void search_step(struct app *app, void *self, int move);

/* trail.c */
struct evidence selected_evidence(struct app *app);
struct visit visit_now(const struct app *app);
void visit_return(struct app *app, const struct visit *visit);
void trail_remember(struct app *app);
void trail_back(struct app *app, void *self, int argument);
void trail_follow(struct app *app, void *self, int lead);
void trail_compare(struct app *app, void *self, int argument);
void trail_enter(struct app *app, void *self, int argument);

/* What Enter would open, or NULL. */
const char *trail_next_name(struct app *app);

/* run_menus.c */
void runs_offer(struct app *app, const struct run_list *runs);
void baselines_offer(struct app *app, const struct run_list *runs);

/* scope_menu.c */
void scope_menu_open(struct app *app, void *self, int argument);

void scope_clear(struct app *app, void *self, int argument);

/* step_scope.c. The steps are those of the hosts in scope, and NULL until a job has found them. */
const struct step_table *app_steps(struct app *app);
const struct run_step *scope_step(const struct app *app, const struct step_table *steps);
void scope_choose_step(struct app *app, int64_t number, const char *name);
void step_wish(struct app *app, void *self, int wish);
void step_wish_update(struct app *app);

/* what_if_keys.c. The target is what stands before the "=" of a speedup; NULL if the selection has none. */
void what_if_ask(struct app *app, const char *target);
void what_if_open(struct app *app, void *self, int argument);
void path_toggle(struct app *app, void *self, int argument);

/* share.c */
void share_copy(struct app *app, void *self, int argument);
void share_command(struct app *app, void *self, int argument);
void share_table(struct app *app, void *self, int argument);
void share_save(struct app *app, void *self, int argument);

/* global_keys.c and list_keys.c */
extern const struct keymap *const global_keymaps[]; /* ends in NULL */
extern const struct keymap tab_keymap, list_keymap, tree_keymap, flame_offer_keymap, flame_keymap;
void flame_toggle(struct app *app, void *self, int argument); /* self is the list */
#endif
