#include "load/xplane/xplane_format.h"

#include "load/xplane/xplane.h"

static bool resembles_xspace(const struct head *head)
{
    struct wire inside;
    uint64_t tag = head_first_field(head, &inside);

    return tag && tag <= TAG(4, BYTES);
}

static bool read_xspace(struct reading *in, struct error *err)
{
    return xplane_read(in->host, false, in->progress, err);
}

const struct reader xplane_format = {
    .name = "xplane",
    .yields = YIELDS_EVENTS,
    .rank = RANK_CAPTURE,
    .suffixes = "xplane.pb",
    .resembles = resembles_xspace,
    .read = read_xspace,
};
