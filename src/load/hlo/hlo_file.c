#include "load/hlo/hlo_file.h"

#include <inttypes.h>

#include "base/limits.h"
#include "load/common/host_builder.h"
#include "model/hlo.h"
#include "names/ops.h"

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
    host_add_program(host, program);
    return true;
}

/* Field 1 of a plane is its id, a number; of a module, its name. */
static bool resembles_module(const struct head *head)
{
    struct wire module;
    struct wire_field first;

    return head_first_field(head, &module) == TAG(1, BYTES) && wire_header(&module, &first) &&
           first.tag == TAG(1, BYTES);
}

static bool read_module(struct reading *in, struct error *err)
{
    return hlo_file_read(in->host, in->source, err);
}

const struct reader hlo_format = {
    .name = "hlo",
    .yields = YIELDS_PROGRAMS,
    .rank = RANK_PROGRAMS,
    .suffixes = "hlo_proto.pb hlo.pb",
    .by_products = "NO_MODULE.hlo_proto.pb",
    .resembles = resembles_module,
    .read = read_module,
};
