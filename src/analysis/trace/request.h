/* request.h - a query made ready to run: what every analysis takes. Results live in its arena, and borrow from
 * the run. A cancelled analysis returns early, with a result that is safe to read and wrong. */
#ifndef REQUEST_H
#define REQUEST_H
#include "analysis/trace/matcher.h"
#include "model/scope.h"

struct request {
    const struct run *run;
    struct query query;
    struct range range; /* the scope's range and step together, on the run's clock */
    struct filter hosts, devices, programs, allocators;
    const struct step_row *only_on; /* if there are any, the devices of these rows alone are in scope */
    size_t only_on_count;
    struct matcher filter;
    struct arena *arena;
    const struct progress *progress;
    const struct step_table *steps; /* kept by request_steps() and request_ops() */
    const struct op_table *ops;
};

/* Fails on a bad pattern or a step that does not exist. Call request_close() either way. */
bool request_open(struct request *request, const struct run *run, const struct query *query, struct arena *arena,
                  const struct progress *progress, struct error *err);

/* Fails if a pattern proved too costly on the way. */
bool request_close(struct request *request, struct error *err);

bool request_has_host(struct request *request, const struct host *host);
bool request_has_process(struct request *request, const struct process *process);
bool request_is_narrowed(const struct request *request);

static inline struct range request_range(const struct request *request, const struct host *host)
{
    return range_shift(request->range, -host->offset_ps);
}

/* The same, but a step is only this device's part in it. */
struct range request_device_range(const struct request *request, const struct host *host,
                                  const struct process *process);

static inline bool request_has_range(const struct request *request)
{
    return request->range.from_ps != ALL_TIME.from_ps || request->range.until_ps != ALL_TIME.until_ps;
}

struct scoped_track {
    const struct host *host;
    const struct track *track;
};

struct scoped_tracks {
    struct scoped_track *items;
    size_t count;
};

/* The tracks of the hosts and devices in scope, in the order that they are shown. Builds derived ones if asked. */
struct scoped_tracks request_tracks(struct request *request, bool with_derived);
void request_sieve(struct request *request, struct sieve *sieve, struct scoped_track of);
#endif
