#include "ui/widgets/keys.h"

#include "base/builder.h"
#include "ui/term/terminal.h"

const struct binding *keymap_find(const struct keymap *keymap, int key)
{
    for (size_t i = 0; i < keymap->count; i++)
        for (size_t j = 0; j < COUNT(keymap->bindings->keys); j++)
            if (key && keymap->bindings[i].keys[j] == key)
                return &keymap->bindings[i];
    return NULL;
}

static void add_key_name(struct builder *out, int key)
{
    static const struct {
        int key;
        const char *name;
    } names[] = {
        {KEY_UP, "Up"},
        {KEY_DOWN, "Down"},
        {KEY_LEFT, "Left"},
        {KEY_RIGHT, "Right"},
        {KEY_PPAGE, "PgUp"},
        {KEY_NPAGE, "PgDn"},
        {KEY_HOME, "Home"},
        {KEY_END, "End"},
        {KEY_TAB, "Tab"},
        {KEY_BTAB, "Shift-Tab"},
        {KEY_RETURN, "Enter"},
        {KEY_ESCAPE, "Esc"},
        {KEY_BACKSPACE, "Backspace"},
        {' ', "Space"},
        {KEY_WHEEL_UP, "Wheel"},
        {KEY_WHEEL_DOWN, "Wheel"},
    };

    for (size_t i = 0; i < COUNT(names); i++) {
        if (names[i].key == key) {
            builder_add(out, names[i].name);
            return;
        }
    }
    builder_printf(out, "%s%c", key < ' ' ? "Ctrl-" : "", key < ' ' ? key + '@' : key);
}

const char *binding_keys(const struct binding *binding, struct arena *arena)
{
    struct builder out = {0};

    for (size_t i = 0; i < COUNT(binding->keys) && binding->keys[i]; i++) {
        builder_add(&out, i ? " " : "");
        add_key_name(&out, binding->keys[i]);
    }
    return builder_finish(&out, arena);
}

void keymap_print(const struct keymap *keymap, const char *before_title, FILE *out)
{
    struct arena scratch = {0};

    fprintf(out, "%s%s\n", before_title, keymap->title);
    for (size_t i = 0; i < keymap->count; i++)
        fprintf(out, "  %-14s  %s\n", binding_keys(&keymap->bindings[i], &scratch), keymap->bindings[i].help);
    arena_free(&scratch);
}
