/* follow.h - the viewer under `capture --every`: which capture is on show, the strip, and their keys. */
#ifndef FOLLOW_H
#define FOLLOW_H
#include "ui/feed/repeater.h"
#include "ui/term/draw.h"
#include "ui/widgets/keys.h"

#define NO_CAPTURE SIZE_MAX

/* Captures are numbered as the series' runs. */
struct following {
    struct repeater repeater;
    size_t wanted, baseline; /* what is on show, or is to be */
    bool must_load;
    bool is_held; /* by the user, so that a new capture does not replace it */
    int drawn_countdown;
};

void follow_start(struct app *app, struct following *following, struct series *series);
void follow_end(struct app *app);

/* These do nothing unless there is a series. True if the screen has changed. */
bool follow_update(struct app *app);
/* Milliseconds until it wants another update; -1 if never. */
int follow_patience(const struct app *app);
int follow_lines(const struct app *app);
void follow_draw(struct app *app, struct rect area);

extern const struct keymap follow_keymap;
#endif
