#include "model/completeness.h"

#include "base/text.h"

#define DAMAGE_CODES "unreadable cut-off damaged damaged-source"

static const char *first_loss(const struct diagnostic *diagnostics, size_t count, const char *codes)
{
    for (size_t i = 0; i < count; i++)
        if (is_one_of(diagnostics[i].code, codes))
            return diagnostics[i].message;
    return NULL;
}

static const char *why(const struct run *run, const char *codes)
{
    const char *cause = first_loss(run->diagnostics.items, run->diagnostics.count, codes);

    for (size_t i = 0; !cause && i < run->hosts.count; i++)
        cause = first_loss(run->hosts.items[i]->diagnostics.items, run->hosts.items[i]->diagnostics.count, codes);
    return cause;
}

const char *run_why_damaged(const struct run *run)
{
    return why(run, DAMAGE_CODES);
}

const char *run_why_incomplete(const struct run *run)
{
    return run_why_damaged(run) ? run_why_damaged(run) : why(run, "missing-ranks");
}

bool host_is_damaged(const struct host *host)
{
    return first_loss(host->diagnostics.items, host->diagnostics.count, DAMAGE_CODES);
}

bool host_has_unknown_work(const struct host *host)
{
    bool has_other_device = false;

    for (size_t i = 0; i < host->processes.count; i++) {
        if (host->processes.items[i].runs_ops)
            return false;
        has_other_device |=
            host->processes.items[i].kind == PROCESS_OTHER_DEVICE && host->processes.items[i].track_count;
    }
    return has_other_device;
}

bool tells_of_other_files(const struct diagnostic *diagnostic)
{
    return equals(diagnostic->code, "passed-over");
}
