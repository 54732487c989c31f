/* tabs.h - the tabs, the question that each answers, and which of its panes apply to the run. */
#ifndef TABS_H
#define TABS_H
#include "ui/app/pane_kind.h"
#include "ui/term/draw.h"

const char *tab_title(enum tab tab);
/* NULL for the overview and the timeline. */
const char *tab_question(enum tab tab);
/* The tabs as they are listed: the questions in the order that people ask them, then the rest. */
extern const enum tab tabs_as_listed[TABS];
enum { QUESTIONS = 5 };

bool pane_applies(const struct app *app, const struct pane *pane);
/* It applies, and is no view of another. */
bool pane_is_offered(const struct app *app, const struct pane *pane);
/* NULL if any of its panes applies; else why none does, and what to record. */
const char *tab_why_unanswered(const struct app *app, enum tab tab);
/* The same, if that is all that the open pane has to show. */
const char *pane_why_blank(const struct app *app);

/* Chooses the pane that each tab opens on. */
void tabs_start(struct app *app);
void tab_open(struct app *app, void *self, int tab);
/* Through the panes of a question, and on to the next tab. */
void tab_walk(struct app *app, void *self, int direction);
/* To the other pane that its tab may open on. */
void tab_switch(struct app *app, void *self, int argument);

/* The top line. The tabs shrink to their digits if that is what leaves so much room. */
void tabs_draw(const struct app *app, struct pen *pen, int room_wanted);
/* Under it stands a line of the tab's panes, or none. */
int tab_panes_lines(const struct app *app);
void tab_panes_draw(const struct app *app, struct pen pen);
/* False if neither line has anything there. */
bool tabs_click(struct app *app, int y, int x, int room_wanted);

/* The last part of a run's name, if that tells it from the other. */
const char *run_short_name(const struct run *run, const struct run *other);
#endif
