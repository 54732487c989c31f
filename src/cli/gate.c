#include "cli/gate.h"

#include "analysis/diff/memory_diff.h"
#include "analysis/memory/failures.h"
#include "cli/tell.h"
#include "model/completeness.h"

static bool cannot_judge(const char *option, const char *cause, struct error *err)
{
    return error_set(err, ERROR_IO, "%s cannot judge these runs: %s", option, cause);
}

static bool is_within(double limit, const char *subject, int64_t before, int64_t after, struct error *err)
{
    /* In this order, growth of just the limit is exact. */
    return 100 * ((double)after - (double)before) <= limit * (double)before ||
           error_set(err, ERROR_REGRESSION, "the %s grew by %.2f%%, which is over %g%%", subject,
                     100 * growth_of(before, after), limit);
}

static size_t hosts_in_scope(struct request *request, const struct run *run)
{
    size_t count = 0;

    for (size_t i = 0; i < run->hosts.count; i++)
        count += request_has_host(request, run->hosts.items[i]);
    return count;
}

/* Hosts are counted and not named, since a scheduler picks other machines each time. */
static bool has_as_many(const char *option, const char *what, size_t before, size_t after, struct error *err)
{
    return before == after ||
           error_set(err, ERROR_IO,
                     "%s cannot judge these runs: %s went from %zu to %zu; if that is meant, pick as many of each with "
                     "--host",
                     option, what, before, after);
}

static bool are_complete(const char *option, struct request *request, struct error *err)
{
    const struct run *runs[] = {request->run->baseline, request->run};

    for (size_t i = 0; i < COUNT(runs); i++) {
        /* Whoever picks hosts does not miss the other ranks. */
        const char *cause = *request->query.scope.host ? run_why_damaged(runs[i]) : run_why_incomplete(runs[i]);

        if (cause)
            return cannot_judge(
                option, arena_printf(request->arena, "the %s one is incomplete: %s", i ? "later" : "earlier", cause),
                err);
    }
    return has_as_many(option, "the number of hosts", hosts_in_scope(request, runs[0]),
                       hosts_in_scope(request, runs[1]), err);
}

static bool time_passes(double limit, const struct diff *diff, struct error *err)
{
    const char *option = "--fail-over";

    if (!diff->changes.count)
        return cannot_judge(option, diff->why_unjudged, err);
    if (!has_as_many(option, "the number of hosts with steps", diff->hosts_before, diff->hosts_after, err))
        return false;
    for (const struct step_change *figure = diff->changes.figures; figure < diff->changes.figures + diff->changes.count;
         figure++)
        if (!is_within(limit, figure->subject, figure->before_ps, figure->after_ps, err))
            return false;
    if (diff->why_unjudged)
        return cannot_judge(option, diff->why_unjudged, err);
    return diff->changes.after || cannot_judge(option, "they have no kind of step in common", err);
}

static bool memory_passes(double limit, struct request *request, struct error *err)
{
    const char *option = "--fail-memory-over";
    struct memory_diff memory = memory_diff_compute(request);

    /* Its peak is only what it got, which may be less than before. */
    if (failures_compute(request).count && !run_has_failures(request->run->baseline))
        return error_set(err, ERROR_REGRESSION, "the later run ran out of memory, and the earlier one did not");
    if (memory.before_bytes == UNKNOWN)
        return cannot_judge(option, memory.note, err);
    if (*request->query.scope.filter)
        tell("warning: ", "--fail-memory-over ignores --filter, and judges the whole peak");
    if (*request->query.scope.program && !memory.is_planned)
        tell("warning: ", "--fail-memory-over ignores --program, since allocators serve all programs");
    return is_within(limit, memory.subject, memory.before_bytes, memory.after_bytes, err);
}

bool gates_pass(const struct options *options, struct request *request, const struct diff *diff, struct error *err)
{
    bool gates_time = !isnan(options->time_limit), gates_memory = !isnan(options->memory_limit);

    if (!gates_time && !gates_memory)
        return true;
    if (!are_complete(gates_time ? "--fail-over" : "--fail-memory-over", request, err))
        return false;
    if (gates_time) {
        struct diff computed = diff ? *diff : diff_compute(request);

        if (!time_passes(options->time_limit, &computed, err))
            return false;
    }
    return !gates_memory || memory_passes(options->memory_limit, request, err);
}
