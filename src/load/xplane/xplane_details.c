/* Stats that hold several values: a kernel's launch, a copy's size, and a core's place in its run. */
#include <stdlib.h>

#include "base/message.h"
#include "load/xplane/xplane.h"

enum { MOST_REGISTERS = 1024 };

/* What follows "key:" in text such as "regs:32 grid:48,1,1", or NULL. */
static const char *detail(const char *details, const char *key)
{
    for (const char *at = details; *(at += strspn(at, " \n")); at += strcspn(at, " \n"))
        if (starts_with(at, key) && at[strlen(key)] == ':')
            return at + strlen(key) + 1;
    return NULL;
}

int64_t xplane_detail_number(const char *details, const char *key)
{
    const char *value = detail(details, key);
    int64_t number = value ? strtoll(value, NULL, 10) : -1;

    return number >= 0 && number < TIME_LIMIT ? number : UNKNOWN;
}

static const char *detail_text(struct host *host, const char *details, const char *key)
{
    const char *value = detail(details, key);

    return value ? intern_text(&host->strings, value, strcspn(value, " \n")) : NULL;
}

const struct launch *xplane_launch(struct host *host, const char *details)
{
    static const char *const shared_keys[] = {"static_shared", "dynamic_shared", "shm", "group_mem"};
    struct launch *launch = arena_new(&host->arena, struct launch, 1);
    const char *occupancy = detail(details, "occ_pct");

    *launch = (struct launch){detail_text(host, details, "grid"), detail_text(host, details, "block"),
                              xplane_detail_number(details, "regs"), UNKNOWN,
                              occupancy ? strtod(occupancy, NULL) / 100 : NAN};
    for (size_t i = 0; i < COUNT(shared_keys); i++)
        if (detail(details, shared_keys[i]))
            launch->shared_bytes = MAX(launch->shared_bytes, 0) + MAX(xplane_detail_number(details, shared_keys[i]), 0);
    /* ROCm's tracer writes memory that it never set for these two, and 0 for an occupancy that it does not know. */
    if (launch->registers > MOST_REGISTERS)
        launch->registers = launch->shared_bytes = UNKNOWN;
    launch->registers = launch->registers ? launch->registers : UNKNOWN;
    launch->occupancy_share = launch->occupancy_share > 0 ? launch->occupancy_share : NAN;
    return launch;
}

void xplane_read_core(const struct xstat *stat, struct position *position)
{
    struct arena scratch = {0};
    const Xplane__Core *core = message_decode(&xplane__core__descriptor, stat->bytes, stat->value, &scratch);

    if (core) {
        position->chip = core->global_chip_id;
        position->core = core->core_num;
        position->id = core->global_core_id;
    }
    arena_free(&scratch);
}

void xplane_place_chips(struct host *host, const Xplane__Topology *topology)
{
    struct idmap by_chip = {0};

    for (uint32_t i = 0; i < topology->n_locations; i++)
        idmap_put(&by_chip, topology->locations[i]->global_id, i);
    for (size_t i = 0; i < host->processes.count; i++) {
        struct position *position = &host->processes.items[i].position;
        uint32_t found = idmap_get(&by_chip, (uint64_t)position->chip);

        if (found != NONE) {
            position->x = topology->locations[found]->x;
            position->y = topology->locations[found]->y;
            position->z = topology->locations[found]->z;
        }
    }
    idmap_free(&by_chip);
}
