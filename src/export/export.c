#include "export/export.h"

#include <stdlib.h>

#include "base/text.h"
#include "export/export_summary.h"

static bool export_summary(struct request *request, const struct host *host, FILE *out, struct error *err)
{
    struct wire_out bytes = summary_write(host, NEEDS_ALL, request->progress);

    fwrite(bytes.items, 1, bytes.count, out);
    free(bytes.items);
    return true;
}

static const struct export_kind kinds[] = {
    {"chrome", .obeys = OP_SCOPE, .needs_events = true, .write = export_chrome},
    {"xplane", "xplane.pb", .obeys = OP_SCOPE, .needs_events = true, .copies = true, .write = export_xplane},
    {"op-profile", .obeys = OP_SCOPE | WITH_PEAKS | WITH_GROUPING | WITH_IDLE, .write = export_op_profile},
    {"folded", .write_stacks = export_folded},
    {"pprof", .is_gzipped = true, .write_stacks = export_pprof},
    {"summary", "summary.pb", .obeys = BY_HOST | WITH_PATTERNS, .takes_whole_hosts = true, .write = export_summary},
};

const struct export_kind *export_kind_find(const char *name)
{
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (equals(kinds[i].name, name))
            return &kinds[i];
    return NULL;
}
