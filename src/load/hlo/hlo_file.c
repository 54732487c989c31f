#include "load/hlo/hlo_file.h"

#include <inttypes.h>

#include "base/limits.h"
#include "load/xplane/xplane.h"
#include "model/hlo.h"

bool hlo_file_read(struct host *host, const struct source *source, struct error *err)
{
    struct program program = {.bytes = {0, source->size}};

    program.hlo = hlo_decode(source, program.bytes, &host->arena);
    if (program.hlo->is_too_deep)
        return limit_refuse(LIMIT_NESTING, err);
    if (!program.hlo->node_count)
        return error_set(err, ERROR_IO, "cut off or damaged, or not a profile or an HLO program");
    program.id = (uint64_t)program.hlo->module->id;
    program_id_in_name(host->name, &program.id);
    program.name = arena_printf(&host->arena, "%s(%" PRIu64 ")", program.hlo->module->name, program.id);
    vec_push(&host->programs, program);
    return true;
}
