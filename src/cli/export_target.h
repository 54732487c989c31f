/* export_target.h - where an export may go. */
#ifndef EXPORT_TARGET_H
#define EXPORT_TARGET_H
#include "model/host.h"

/* An export replaces only an empty file or another export, unless it is forced; and never an input. */
bool target_check(const char *path, const struct run *run, bool is_forced, struct error *err);

/* Gives each host a file of its own in a directory. Free `taken` afterwards. */
struct target_names {
    const char *directory, *suffix;
    struct intern taken;
};

const char *target_for_host(struct target_names *names, const struct host *host, struct arena *arena);
#endif
