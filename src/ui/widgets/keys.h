/* keys.h - one table for each set of keys. Dispatch, the hint line, the help page and the man page all read it. */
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
};

#define KEYMAP(title, bindings)                                                                                        \
    {                                                                                                                  \
        title, bindings, COUNT(bindings)                                                                               \
    }

/* False if the keymap, which may be NULL, lacks the key. */
bool keymap_run(const struct keymap *keymap, int key, struct app *app, void *self);

/* "w +" */
const char *binding_keys(const struct binding *binding, struct arena *arena);
void keymap_print(const struct keymap *keymap, const char *before_title, FILE *out);
#endif
