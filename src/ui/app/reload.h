/* reload.h - another run, or the same one afresh, in the view that the user had. */
#ifndef RELOAD_H
#define RELOAD_H
#include "ui/app/browse.h"
#include "ui/app/slot.h"

enum reload_state { RELOAD_IDLE, RELOAD_SURVEYING, RELOAD_LOADING, RELOAD_POLLING };

/* Starts zeroed but for the request. */
struct reload {
    const struct browse_request *request;
    const char *chosen, *wanted;            /* the picked run that is on show, and that is to be; NULL for the newest */
    const char *baseline, *wanted_baseline; /* the same, of a run that was picked to compare with; NULL for none */
    struct following *following;            /* or NULL */
    enum reload_state state;
    struct slot slot;
    uint64_t turn;
    int64_t step;
    const struct run_list *listed;
    bool is_asked_for, aligns;
    bool compares;           /* the survey or the load is for a baseline */
    bool keeps_files;        /* only the clocks or the held hosts are to change */
    char held[PATTERN_SIZE]; /* the scope's hosts when the run was loaded */
    struct range meeting;    /* to show once the run is there; empty if none */
    size_t late_host;

    uint64_t shown, polled; /* fingerprints of the newest run: when it was loaded, and at the last look */
    int64_t next_poll;
    VEC(const char *) arguments;
    struct arena arena;
};

void reload_now(struct app *app, void *self, int argument);
void reload_pick(struct app *app, void *self, int to_compare);
/* Compares the run on show with that one, or with none. The path must last. */
void reload_baseline(struct app *app, const char *path);
/* Makes the baseline the run on show, and that one the baseline. */
void reload_swapped(struct app *app, void *self, int argument);
/* Only while it is idle. The baseline may be NULL, and both paths must last. */
void reload_to_run(struct app *app, const char *path, const char *baseline);
/* Opens the timelines of the two hosts there, on aligned clocks. */
void reload_to_meeting(struct app *app, const struct host *late, const struct host *first, struct range meeting);

/* True if the screen has changed. It may have replaced the run and every pane. */
bool reload_update(struct app *app);
/* Milliseconds until it wants another update; -1 if never. */
int reload_patience(const struct reload *reload);
void reload_free(struct reload *reload);

#endif
