/* export.h - the scope as a file for another tool, or for xpview elsewhere. Every kind starts with its mark. */
#ifndef EXPORT_H
#define EXPORT_H
#include <stdio.h>

#include "analysis/trace/request.h"
#include "export/stacks.h"
#include "model/choices.h"

struct export_kind {
    const char *name;
    const char *suffix; /* of a kind that holds one host; else NULL, and write() is given none */
    unsigned obeys;     /* enum choice */
    bool needs_events;
    bool takes_whole_hosts; /* no scope but the host's applies */
    bool copies;            /* events from the input's own bytes */
    bool is_gzipped;
    /* The caller checks ferror(). */
    bool (*write)(struct request *request, const struct host *host, FILE *out, struct error *err);
    /* In place of write(), for a kind that holds a report's tree. It obeys what that report does. */
    void (*write_stacks)(const struct stacks *stacks, FILE *out);
};

/* NULL if there is no such kind. */
const struct export_kind *export_kind_find(const char *name);

bool export_chrome(struct request *request, const struct host *host, FILE *out, struct error *err);
bool export_op_profile(struct request *request, const struct host *host, FILE *out, struct error *err);
bool export_xplane(struct request *request, const struct host *host, FILE *out, struct error *err);
/* The planes of a host that was not read from an xplane. */
bool export_built_xplane(struct request *request, const struct host *host, FILE *out, struct error *err);
#endif
