/* export.h - the scope as a file for another tool, or for xpview elsewhere. */
#ifndef EXPORT_H
#define EXPORT_H
#include "cli/options.h"
#include "model/walk.h"

bool export_run(const struct options *options, struct error *err);

/* The rest is shared by the export_*.c files. The caller checks ferror(). */
bool export_chrome(struct request *request, const struct host *host, FILE *out, struct error *err);
bool export_op_profile(struct request *request, const struct host *host, FILE *out, struct error *err);
bool export_xplane(struct request *request, const struct host *host, FILE *out, struct error *err);
/* For a host that was not read from an xplane. */
bool export_built_xplane(struct request *request, const struct host *host, FILE *out, struct error *err);

struct exported_events {
    struct walk walk;
    struct sieve sieve;
    struct range range;
    bool keeps_all; /* steps and programs stay under any filter, since ops are placed by them */
};

/* The track's events in scope, in order of start, cut to the range. */
struct exported_events exported_events_of(struct request *request, struct scoped_track of, struct sieve *sieve);
bool exported_next(struct exported_events *events, struct walk_step *step);

#endif
