/* card.h - the details of one thing, as labelled values: fitted to a panel, or whole on a page. Starts zeroed. */
#ifndef CARD_H
#define CARD_H
#include "base/arena.h"
#include "ui/term/draw.h"

struct card_entry {
    const char *label; /* NULL makes the value a heading */
    const char *value;
    bool is_stack;
};

struct card {
    const char *title;
    const char *whole_title; /* NULL unless the title is a kernel's short name */
    VEC(struct card_entry) entries;
    struct arena arena;
};

/* Both copy their text. An empty value is left out. */
void card_add(struct card *card, const char *label, const char *value);
__attribute__((format(printf, 3, 4))) void card_printf(struct card *card, const char *label, const char *format, ...);
/* A frame on each line, innermost first. A panel shows it last, and as much of it as fits. */
void card_add_stack(struct card *card, const char *label, const char *frames);
void card_set_title(struct card *card, const char *title);
void card_free(struct card *card);

/* As many entries as fit: in columns if there is room for that, else several to a line. */
void card_draw(const struct card *card, struct rect area);

/* Every entry in full, from this line on. Returns how many lines there are in all. */
int card_draw_whole(const struct card *card, struct rect area, int first_line);
#endif
