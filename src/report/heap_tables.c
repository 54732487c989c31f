/* The tables about the compiler's memory plan. */
#include <inttypes.h>

#include "report/reports.h"

/* clang-format off */
#define AT(member) offsetof(struct heap, member)
static const struct column memory_columns[] = {
    {"program",             "Program",   UNIT_TEXT,  AT(program),             SHOW_NAME,    "name(id)"},
    {"peak_bytes",          "Peak",      UNIT_BYTES, AT(peak_bytes),          SHOW_ALWAYS,  "Most memory live at once"},
    {"total_bytes",         "Total",     UNIT_BYTES, AT(total_bytes),         SHOW_ALWAYS,  "What XLA reserves for it, and so what must fit"},
    {"peak_unpadded_bytes", "Unpadded",  UNIT_BYTES, AT(peak_unpadded_bytes), SHOW_ALWAYS,  "The same buffers without layout padding"},
    {"arguments_bytes",     "Arguments", UNIT_BYTES, AT(arguments_bytes),     SHOW_USUALLY, "The program's parameters"},
    {"fixed_bytes",         "Fixed",     UNIT_BYTES, AT(fixed_bytes),         SHOW_IF_WIDE, "Parameters, outputs and constants"},
    {"peak_position",       "At",        UNIT_INDEX, AT(peak_position),       SHOW_USUALLY, "First highest point of the curve, from 0"},
};
#undef AT

#define AT(member) offsetof(struct heap_point, member)
static const struct column point_columns[] = {
    {"program",        "Program",     UNIT_TEXT,  AT(program),        SHOW_USUALLY, "name(id)"},
    {"position",       "Position",    UNIT_INDEX, AT(position),       SHOW_ALWAYS,  "In the plan, from 0"},
    {"bytes",          "Size",        UNIT_BYTES, AT(bytes),          SHOW_ALWAYS,  "Memory live before this event of the plan"},
    {"unpadded_bytes", "Unpadded",    UNIT_BYTES, AT(unpadded_bytes), SHOW_ALWAYS,  "The same without layout padding"},
    {"instruction",    "Instruction", UNIT_TEXT,  AT(instruction),    SHOW_NAME,    "That allocates or frees next"},
};
#undef AT

#define AT(member) offsetof(struct buffer, member)
static const struct column buffer_columns[] = {
    {"program",        "Program",    UNIT_TEXT,  AT(op.program),     SHOW_IF_WIDE, "name(id)"},
    {"name",           "Buffer",     UNIT_TEXT,  AT(name),           SHOW_NAME,    "Its instruction, and its index in a tuple"},
    {"shape",          "Shape",      UNIT_TEXT,  AT(op.shape),       SHOW_USUALLY, "With its layout"},
    {"bytes",          "Size",       UNIT_BYTES, AT(bytes),          SHOW_ALWAYS,  "With padding"},
    {"unpadded_bytes", "Unpadded",   UNIT_BYTES, AT(unpadded_bytes), SHOW_NEVER,   "Without"},
    {"padding_bytes",  "Padding",    UNIT_BYTES, AT(padding_bytes),  SHOW_USUALLY, "The difference"},
    {"lifetime",       "Life",       UNIT_COUNT, AT(lifetime),       SHOW_ALWAYS,  "Positions that it is live for"},
    {"group",          "Group",      UNIT_TEXT,  AT(group),          SHOW_IF_WIDE, "Parameter, Output, Constant or Temporary"},
    {"role",           "Role",       UNIT_TEXT,  AT(role_name),      SHOW_USUALLY, "Such as optimizer or activation; inferred from names"},
    {"first",          "First",      UNIT_INDEX, AT(first),          SHOW_IF_WIDE, "First position that counts it"},
    {"last",           "Last",       UNIT_INDEX, AT(last),           SHOW_IF_WIDE, "Last position that counts it"},
    {"provenance",     "From",       UNIT_TEXT,  AT(op.provenance),  SHOW_IF_WIDE, "The framework op that it came from"},
    {"source",         "Source",     UNIT_TEXT,  AT(op.source),      SHOW_IF_WIDE, "file:line"},
};
#undef AT
/* clang-format on */

static struct evidence program_evidence(const struct table *table, size_t index)
{
    return (struct evidence){.program = table_name(table, index)};
}

static void build_memory(struct request *request, struct table *table)
{
    struct heaps heaps = heaps_compute(request, false);

    table_set_rows(table, heaps.items, heaps.count);
    table_filter(table, &request->filter.filter, request->arena);
    table->note = heaps.note;
    table->evidence = program_evidence;
}

static void build_heap(struct request *request, struct table *table)
{
    struct heaps heaps = heaps_compute(request, false);
    VEC(struct heap_point) points = {0};

    for (const struct heap *heap = heaps.items; heap && heap < heaps.items + heaps.count; heap++)
        for (size_t i = 0; i < heap->point_count; i++)
            vec_push(&points, heap->points[i]);
    arena_adopt(request->arena, points.items);
    table_set_rows(table, points.items, points.count);
    table_filter(table, &request->filter.filter, request->arena);
    table->note = heaps.note || points.count
                      ? heaps.note
                      : "these programs have no temporaries, so their heaps are flat; see the buffers report";
}

static struct evidence buffer_evidence(const struct table *table, size_t index)
{
    return (struct evidence){.op = &((const struct buffer *)table->rows)[index].op};
}

static void build_buffers(struct request *request, struct table *table)
{
    struct heaps heaps = heaps_compute(request, false);
    int64_t asked = request->query.position;
    VEC(struct buffer) live = {0};

    for (const struct heap *heap = heaps.items; heap && heap < heaps.items + heaps.count; heap++) {
        int64_t position = asked != UNKNOWN ? asked : MAX(heap->peak_position, 0);

        for (size_t i = 0; i < heap->buffer_count; i++)
            if (buffer_is_live(&heap->buffers[i], position) && buffer_passes(&request->filter, &heap->buffers[i]))
                vec_push(&live, heap->buffers[i]);
    }
    arena_adopt(request->arena, live.items);
    table_set_rows(table, live.items, live.count);
    table->evidence = buffer_evidence;
    table->note = heaps.note;
    if (!live.count && !heaps.note && !*request->query.scope.filter)
        table->note = arena_printf(request->arena, "no buffer is live at position %" PRId64, MAX(asked, 0));
}

struct table live_buffers_table(const struct heap *heap, int64_t position, const bool *passes, struct arena *arena)
{
    /* The pane's title names the program, so its column is left out. */
    struct table table = {
        .columns = buffer_columns + 1, .column_count = COUNT(buffer_columns) - 1, .evidence = buffer_evidence};
    VEC(struct buffer) live = {0};

    for (size_t i = 0; i < heap->buffer_count; i++)
        if (buffer_is_live(&heap->buffers[i], position) && passes[i])
            vec_push(&live, heap->buffers[i]);
    arena_adopt(arena, live.items);
    table_set_rows(&table, live.items, live.count);
    table.note = live.count
                     ? NULL
                     : "No buffer that matches is live here. To match name scopes, start the pattern with provenance:";
    return table;
}

const struct report memory_report = REPORT("memory", "Peak memory of each program (--memory-space)", memory_columns,
                                           build_memory, .obeys = PROGRAM_SCOPE | BY_MEMORY_SPACE);
const struct report heap_report =
    REPORT("heap", "Each program's memory curve", point_columns, build_heap, .obeys = PROGRAM_SCOPE | BY_MEMORY_SPACE);
const struct report buffers_report =
    REPORT("buffers", "The buffers live at the peak (or --at a position)", buffer_columns, build_buffers,
           .obeys = OP_SCOPE | BY_MEMORY_SPACE | AT_POSITION);
