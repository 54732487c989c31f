/* prompt.h - a line of input at the bottom of the screen, with one history for all prompts. */
#ifndef PROMPT_H
#define PROMPT_H
#include "model/scope.h"
#include "ui/term/draw.h"
#include "ui/term/terminal.h"

struct app;

enum prompt_event { PROMPT_EDITED, PROMPT_ACCEPTED, PROMPT_CANCELLED };

/* Returns false, with err set, to refuse the text; an accepted prompt then stays open. */
typedef bool prompt_listen(struct app *app, enum prompt_event event, const char *text, struct error *err);

struct prompt {
    const char *label; /* NULL while closed */
    prompt_listen *listen;
    char text[PATTERN_SIZE];
    size_t cursor;
    bool takes_path; /* so Tab completes it */
    struct error problem;

    VEC(const char *) history;
    size_t recalled;
    struct arena arena;
};

void prompt_open(struct prompt *prompt, const char *label, const char *text, prompt_listen *listen);
void prompt_open_path(struct prompt *prompt, const char *label, prompt_listen *listen);
/* With a leading "~/" expanded, as a shell would. */
const char *path_from_home(const char *typed, struct arena *arena);
void prompt_key(struct app *app, struct prompt *prompt, const struct input *input);

/* Returns the column of the cursor. */
int prompt_draw(const struct prompt *prompt, struct pen pen);
void prompt_free(struct prompt *prompt);
#endif
