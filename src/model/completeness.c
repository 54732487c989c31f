#include "model/completeness.h"

#include "base/text.h"

static const char *first_loss(const struct diagnostic *diagnostics, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (is_one_of(diagnostics[i].code, "unreadable cut-off missing-ranks"))
            return diagnostics[i].message;
    return NULL;
}

const char *run_why_incomplete(const struct run *run)
{
    const char *cause = first_loss(run->diagnostics.items, run->diagnostics.count);

    for (size_t i = 0; !cause && i < run->hosts.count; i++)
        cause = first_loss(run->hosts.items[i]->diagnostics.items, run->hosts.items[i]->diagnostics.count);
    return cause;
}

bool tells_of_other_files(const struct diagnostic *diagnostic)
{
    return equals(diagnostic->code, "passed-over");
}
