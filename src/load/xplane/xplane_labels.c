/* Turns a plane's event metadata, and the variants that its lines found, into the host's labels and ops. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/builder.h"
#include "base/message.h"
#include "base/text.h"
#include "load/common/host_builder.h"
#include "load/xplane/xplane.h"
#include "model/op_message.h"
#include "names/fits.h"
#include "names/kernels.h"
#include "names/ops.h"
#include "names/scopes.h"

static const char *slice_text(struct host *host, struct slice slice)
{
    return intern_text(&host->strings, slice.start, slice.length);
}

/* One row for each program and name. The op's strings must be the host's. */
static uint32_t add_op(struct xplane_reader *reader, const struct op *op)
{
    const uint64_t key[] = {op->program_id, *op->program != '\0', (uintptr_t)op->name};
    uint32_t index = intern_add(&reader->op_keys, key, sizeof key);

    if (index == reader->host->ops.count)
        host_add_interned_op(reader->host, op);
    return index;
}

static void read_breakdown(const struct xstat *stat, struct cost *cost)
{
    struct arena scratch = {0};
    const Xplane__Breakdown *breakdown =
        message_decode(&xplane__breakdown__descriptor, stat->bytes, stat->value, &scratch);

    for (size_t i = 0; breakdown && i < breakdown->n_accesses; i++) {
        const Xplane__Breakdown__Access *access = breakdown->accesses[i];

        if (access->memory_space - 1 < MEMORY_COUNT && access->operation >= 1 && access->operation <= ACCESS_COUNT)
            cost->traffic[access->memory_space - 1][access->operation - 1] += (double)access->size;
    }
    arena_free(&scratch);
}

static double amount(const struct known_stats *stats, enum stat_id id)
{
    double value = stat_real(stats, id);

    /* The compiler writes -1 for a cost that it does not know, and some writers make that unsigned. */
    return value >= 0 && value < 0x1p63 ? value : NAN;
}

static struct cost stored_cost(const struct known_stats *stats, bool is_custom_call)
{
    double flops = amount(stats, STAT_FLOPS), model_flops = amount(stats, STAT_MODEL_FLOPS);
    double bytes = amount(stats, STAT_BYTES);

    /* The compiler cannot see into a custom call, and writes zeros. */
    if (isnan(flops) || isnan(bytes) || (is_custom_call && flops == 0 && bytes == 0))
        return (struct cost){0};
    struct cost cost = {.flops = model_flops > 0 ? model_flops : flops,
                        .scaled_flops = flops,
                        .bytes = bytes,
                        .basis = is_custom_call ? COST_ESTIMATE : COST_PROFILE};
    struct xstat breakdown = known_stat(stats, STAT_BREAKDOWN);

    if (breakdown.type == VALUE_BYTES)
        read_breakdown(&breakdown, &cost);
    else
        cost.traffic[MEMORY_HBM][ACCESS_READ] = bytes;
    return cost;
}

/* Some TPU libraries write the outermost frame first. The op's own line tells which end is which. */
static const char *innermost_first(struct host *host, const char *stack, const char *source)
{
    struct builder reversed = {0};
    struct arena scratch = {0};
    size_t end = strlen(stack) - ends_with(stack, "\n");

    if (!*source || starts_with(stack, source) || !strstr(stack, source))
        return stack;
    while (end) {
        const char *before = memrchr(stack, '\n', end), *frame = before ? before + 1 : stack;

        builder_printf(&reversed, "%.*s%s", (int)(stack + end - frame), frame, before ? "\n" : "");
        end = before ? (size_t)(before - stack) : 0;
    }
    stack = host_text(host, builder_finish(&reversed, &scratch));
    arena_free(&scratch);
    return stack;
}

struct op xplane_described_op(struct host *host, const struct plane *plane, const struct event_metadata *metadata)
{
    const struct known_stats *stats = &metadata->stats;
    struct op op = op_blank(*metadata->display_name ? metadata->display_name : metadata->name);
    const struct {
        enum stat_id id;
        const char **text;
    } texts[] = {{STAT_CATEGORY, &op.category}, {STAT_TF_OP, &op.provenance}, {STAT_SOURCE, &op.source},
                 {STAT_STACK, &op.stack},       {STAT_SHAPE, &op.shape},      {STAT_DUPLICATE_OF, &op.duplicate_of}};

    for (size_t i = 0; i < COUNT(texts); i++)
        if (has_stat(stats, texts[i].id))
            *texts[i].text = stat_text(plane, stats, texts[i].id, &host->strings);
    op.stack = innermost_first(host, op.stack, op.source);
    op.expression = *metadata->display_name ? metadata->name : "";
    op.cost = stored_cost(stats, equals(op.category, "custom-call"));
    return op;
}

static uint32_t add_host_op(struct xplane_reader *reader, const char *event_name)
{
    struct framework_op parsed = framework_op_parse(event_name);

    if (parsed.kind == FRAMEWORK_UNKNOWN)
        return NONE;
    struct op op = op_blank(slice_text(reader->host, parsed.name));
    op.category = slice_text(reader->host, parsed.type);
    op.provenance = event_name;
    return add_op(reader, &op);
}

static uint32_t add_own_op(struct xplane_reader *reader, const struct known_stats *stats)
{
    struct xstat stat = known_stat(stats, STAT_BREAKDOWN);
    const Summary__Op *message = stat.type == VALUE_BYTES ? message_decode(&summary__op__descriptor, stat.bytes,
                                                                           stat.value, &reader->host->arena)
                                                          : NULL;

    if (!message)
        return NONE;

    struct op op = op_from_message(message);

    op.name = host_text(reader->host, op.name);
    return add_op(reader, &op);
}

struct label xplane_base_label(struct xplane_reader *reader, const struct plane *plane,
                               const struct event_metadata *metadata)
{
    bool renamed = *metadata->display_name && metadata->display_name != metadata->name;
    struct label label = {.name = renamed ? metadata->display_name : metadata->name,
                          .long_name = renamed ? metadata->name : NULL,
                          .op = NONE};
    enum event_kind kind = metadata->kind;
    uint64_t id;

    label.flags = kind == EVENT_REGION_START  ? LABEL_REGION_START
                  : kind == EVENT_REGION_STOP ? LABEL_REGION_STOP
                  : kind == EVENT_EXECUTOR    ? LABEL_EXECUTOR
                                              : 0;
    label.copy = plane->kind == PROCESS_GPU ? copy_direction(metadata->name)
                 : kind == EVENT_TO_DEVICE  ? DIRECTION_TO_DEVICE
                 : kind == EVENT_TO_HOST    ? DIRECTION_TO_HOST
                                            : DIRECTION_NONE;
    if (kind == EVENT_IMPLICIT_ROOT || kind == EVENT_EXECUTOR)
        label.step_title = "";
    if (plane->has_own_ops) {
        label.op = add_own_op(reader, &metadata->stats);
    } else if (plane->kind == PROCESS_HOST) {
        label.op = add_host_op(reader, metadata->name);
        label.flags |= kind == EVENT_OP_END ? LABEL_OP_END : 0;
    } else if (has_stat(&metadata->stats, STAT_PROGRAM) && stat_bits(plane, &metadata->stats, STAT_SYMBOL)) {
        struct op op = xplane_described_op(reader->host, plane, metadata);

        op.program_id = stat_bits(plane, &metadata->stats, STAT_PROGRAM);
        op.program = "program"; /* until xplane_name_programs() */
        label.op = add_op(reader, &op);
    } else if (plane->kind == PROCESS_TPU && program_id_in_name(metadata->name, &id)) {
        idmap_put(&reader->program_names, id, (uint32_t)reader->host->labels.count);
    }
    return label;
}

static uint32_t add_hlo_op(struct xplane_reader *reader, const struct variant *variant, enum track_role role,
                           struct label *label)
{
    struct host *host = reader->host;
    const char *name = chain_last(variant->hlo_op);

    /* Inside a CUDA graph every kernel has the graph for its op, so its own name says more. Some versions of XLA
     * make the graph a call; any other call on a GPU is inlined. */
    bool in_graph = starts_with(name, "command_buffer") || (role == TRACK_STREAM && name_fits(name, "call|call.*"));
    struct op op = op_blank(in_graph ? label->name : host_text(host, name));

    if (in_graph)
        label->outer_ops = variant->hlo_op;
    else if (name != variant->hlo_op)
        label->outer_ops = intern_text(&host->strings, variant->hlo_op, (size_t)(name - variant->hlo_op) - 2);
    op.named_only = true;
    op.program = variant->hlo_module ? variant->hlo_module : "program";
    /* Old tracers name the module and give no id. */
    op.program_id = variant->has_program ? variant->program_id : hash_text(op.program) >> 32;
    if (variant->op_name && !in_graph)
        op.provenance = arena_printf(&host->arena, "%s:", variant->op_name);
    return add_op(reader, &op);
}

static uint32_t add_kernel_op(struct xplane_reader *reader, const char *kernel, const char *tf_op)
{
    struct host *host = reader->host;
    struct op op = op_blank(kernel);
    struct arena scratch = {0};

    op.category = strncasecmp(kernel, "mem", 3) == 0 ? "copy" : "kernel";
    if (tf_op && !starts_with(tf_op, "XlaModule")) {
        struct framework_op parsed = framework_op_parse(tf_op);

        op.name = host_text(host, arena_printf(&scratch, "%s/%s", slice_text(host, parsed.name), kernel));
        op.category = parsed.type.length ? slice_text(host, parsed.type) : op.category;
        op.provenance = tf_op;
    }
    arena_free(&scratch);
    return add_op(reader, &op);
}

static uint32_t add_stage_op(struct xplane_reader *reader, const char *name, const char *category)
{
    struct op op = op_blank(name);

    op.category = category;
    return add_op(reader, &op);
}

static uint32_t variant_label(struct xplane_reader *reader, const struct line *line, struct variant variant,
                              enum track_role role)
{
    struct host *host = reader->host;
    const char **texts[] = {&variant.step_name,  &variant.step_title, &variant.tf_op,  &variant.hlo_op,
                            &variant.hlo_module, &variant.op_name,    &variant.kernel, &variant.stage};

    for (size_t i = 0; i < COUNT(texts); i++)
        *texts[i] = *texts[i] ? host_text(host, *texts[i]) : NULL;
    variant.base += line->plane->first_label;
    variant.is_launch |= line->plane->kind == PROCESS_GPU && role != TRACK_STREAM;
    uint32_t key = intern_add(&reader->label_keys, &variant, sizeof variant);
    if (key < reader->label_by_key.count)
        return reader->label_by_key.items[key];

    struct label label = host->labels.items[variant.base];
    label.flags |= variant.flags | (variant.step_name ? LABEL_STEP_MARKER : 0);
    label.step_title = variant.step_title ? variant.step_title : label.step_title;
    label.flags |= (variant.is_launch && role == TRACK_THREAD ? LABEL_LAUNCH : 0) | (variant.stage ? LABEL_INPUT : 0);
    label.launch = variant.kernel ? xplane_launch(host, variant.kernel) : NULL;
    if (variant.is_launch)
        label.op = NONE;
    else if (variant.stage)
        label.op = add_stage_op(reader, label.name, variant.stage);
    else if (variant.hlo_op)
        label.op = add_hlo_op(reader, &variant, role, &label);
    else if (role == TRACK_STREAM && !line->plane->has_own_ops)
        label.op = add_kernel_op(reader, label.name, variant.tf_op);
    label.step_name = variant.step_name;
    if (variant.step_name && !reader->keeps_names) {
        label.long_name = label.long_name ? label.long_name : label.name;
        label.name = variant.step_name;
    }
    vec_push(&reader->label_by_key, host_add_label(host, label));
    return *vec_last(&reader->label_by_key);
}

void xplane_map_labels(struct xplane_reader *reader, struct line *line, enum track_role role)
{
    line->label_map = line->variants.all.count ? xcalloc(line->variants.all.count, sizeof *line->label_map) : NULL;
    for (size_t i = 0; i < line->variants.all.count; i++)
        line->label_map[i] =
            variant_label(reader, line, *(const struct variant *)line->variants.all.items[i].bytes, role);
}

void xplane_name_programs(struct xplane_reader *reader)
{
    struct host *host = reader->host;
    struct idmap named = {0}; /* to the first op of each program */

    for (uint32_t i = 0; i < host->ops.count; i++) {
        struct op *op = &host->ops.items[i];
        uint32_t first = idmap_get(&named, op->program_id), label = idmap_get(&reader->program_names, op->program_id);
        uint64_t stated;

        /* Our own exports have whole names. */
        if (!*op->program || (!op->named_only && program_id_in_name(op->program, &stated)))
            continue;
        if (first != NONE) {
            op->program = host->ops.items[first].program;
            continue;
        }
        const struct program *program = host_find_program(host, op->program_id);
        op->program = program         ? program->name
                      : label != NONE ? host->labels.items[label].name
                                      : arena_printf(&host->arena, "%s(%" PRIu64 ")", op->program, op->program_id);
        idmap_put(&named, op->program_id, i);
    }
    idmap_free(&named);
}
