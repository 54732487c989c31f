/* keys.h - one table for each set of keys. Dispatch, the hint line, the help, the finder and the man page read it. */
#ifndef KEYS_H
#define KEYS_H
#include <stdbool.h>
#include <stdio.h>

#include "base/arena.h"

struct app;

struct binding {
    int keys[3];
    void (*run)(struct app *app, void *self, int argument); /* self is the pane, list or page that has the keys */
    int argument;
    const char *help;
    const char *hint; /* for the bottom line, such as "w/s zoom"; or NULL */
};

struct keymap {
    const char *title;
    const struct binding *bindings;
    size_t count;
    unsigned needs; /* enum run_trait: of a run without them all, its keys are not offered */
};

#define KEYMAP_FOR(needs, title, bindings)                                                                             \
    {                                                                                                                  \
        title, bindings, COUNT(bindings), needs                                                                        \
    }
#define KEYMAP(title, bindings) KEYMAP_FOR(0, title, bindings)

/* NULL if it lacks the key. */
const struct binding *keymap_find(const struct keymap *keymap, int key);

/* "w +" */
const char *binding_keys(const struct binding *binding, struct arena *arena);
void keymap_print(const struct keymap *keymap, const char *before_title, FILE *out);
#endif
