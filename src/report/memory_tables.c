/* The tables that serve a plan and an allocator alike, and those about running out. */
#include "report/memory_tables.h"

#include <inttypes.h>

#include "analysis/memory/failures.h"
#include "analysis/memory/memory_tree.h"
#include "analysis/memory/segments.h"
#include "base/builder.h"

/* clang-format off */
#define AT(member) offsetof(struct memory_node, member)
static const struct column node_columns[] = {
    {"depth",       "Depth",   UNIT_INDEX, AT(tree.depth),  SHOW_NEVER,   "From 0; the rows at 0 add up to all that is live"},
    {"name",        "Holder",  UNIT_TEXT,  AT(name),        SHOW_NAME,    "A role, a frame, a shape, a scope or a buffer"},
    {"bytes",       "Size",    UNIT_BYTES, AT(bytes),       SHOW_ALWAYS,  "Of all under it"},
    {"bytes_share", "Share",   UNIT_SHARE, AT(bytes_share), SHOW_ALWAYS,  "Of the memory in use"},
    {"count",       "Buffers", UNIT_COUNT, AT(count),       SHOW_USUALLY, "Or blocks"},
    {"role",        "Role",    UNIT_TEXT,  AT(role),        SHOW_IF_WIDE, "Inferred from names and stacks, if all under it have one"},
    {"shape",       "Shape",   UNIT_TEXT,  AT(shape),       SHOW_IF_WIDE, "If all under it have one"},
    {"source",      "Source",  UNIT_TEXT,  AT(source),      SHOW_IF_WIDE, "file:line"},
};
#undef AT

#define AT(member) offsetof(struct segment_row, member)
static const struct column segment_columns[] = {
    {"host",               "Host",      UNIT_TEXT,  AT(host_name),          SHOW_NEVER,   "Host name"},
    {"allocator",          "Allocator", UNIT_TEXT,  AT(allocator),          SHOW_IF_WIDE, "That reserved it"},
    {"address",            "Segment",   UNIT_TEXT,  AT(name),               SHOW_NAME,    "Where it starts"},
    {"map",                "Map",       UNIT_TEXT,  AT(map),                SHOW_ALWAYS,  "From its start to its end, darker where in use"},
    {"bytes",              "Size",      UNIT_BYTES, AT(bytes),              SHOW_ALWAYS,  "As reserved"},
    {"free_bytes",         "Unused",    UNIT_BYTES, AT(free_bytes),         SHOW_ALWAYS,  "All its holes"},
    {"largest_free_bytes", "Hole",      UNIT_BYTES, AT(largest_free_bytes), SHOW_USUALLY, "The largest of them"},
    {"used_bytes",         "In use",    UNIT_BYTES, AT(used_bytes),         SHOW_IF_WIDE, "Its blocks, each rounded up to 512 bytes"},
    {"blocks",             "Blocks",    UNIT_COUNT, AT(blocks),             SHOW_IF_WIDE, "In use"},
};
#undef AT

#define AT(member) offsetof(struct failure_row, member)
static const struct column failure_columns[] = {
    {"host",               "Host",      UNIT_TEXT,   AT(host_name),             SHOW_NAME,    "Host name; in a log, the rank if it names one"},
    {"device",             "Device",    UNIT_TEXT,   AT(is.device),             SHOW_ALWAYS,  "Or the memory space"},
    {"requested_bytes",    "Asked for", UNIT_BYTES,  AT(is.requested_bytes),    SHOW_ALWAYS,  "From a TPU's compiler, all that the program needs"},
    {"allocated_bytes",    "In use",    UNIT_BYTES,  AT(is.allocated_bytes),    SHOW_ALWAYS,  "At that moment"},
    {"reserved_bytes",     "Reserved",  UNIT_BYTES,  AT(is.reserved_bytes),     SHOW_USUALLY, "By the allocator, in use or not"},
    {"free_bytes",         "Free",      UNIT_BYTES,  AT(is.free_bytes),         SHOW_USUALLY, "On the device"},
    {"largest_free_bytes", "Hole",      UNIT_BYTES,  AT(is.largest_free_bytes), SHOW_IF_WIDE, "The largest in the allocator"},
    {"capacity_bytes",     "Capacity",  UNIT_BYTES,  AT(is.capacity_bytes),     SHOW_IF_WIDE, "Of the device"},
    {"cause",              "Cause",     UNIT_TEXT,   AT(cause_name),            SHOW_ALWAYS,  "capacity, fragmentation or other-process"},
    {"owner",              "Owner",     UNIT_TEXT,   AT(is.owner),              SHOW_IF_WIDE, "The line or op that asked"},
    {"at_ps",              "At",        UNIT_MOMENT, AT(is.at_ps),              SHOW_IF_WIDE, "From the start of the recording"},
    {"position",           "Snapshot",  UNIT_INDEX,  AT(position),              SHOW_IF_WIDE, "Of its allocator, as --at takes it"},
    {"times",              "Times",     UNIT_COUNT,  AT(is.times),              SHOW_IF_WIDE, "How often the log says it"},
    {"message",            "Answer",    UNIT_TEXT,   AT(message),               SHOW_NEVER,   "What was asked for, what was there, and why"},
    {"stated",             "In the log", UNIT_TEXT,  AT(is.stated),             SHOW_NEVER,   "The log's own words"},
};
#undef AT
/* clang-format on */

static struct evidence node_evidence(const struct table *table, size_t index)
{
    const struct memory_node *node = table_row(table, index, NULL);

    return (struct evidence){.op = node->op, .source = node->source && *node->source ? node->source : NULL};
}

struct table memory_tree_table(const struct holdings *holdings, enum grouping grouping, struct arena *arena)
{
    struct memory_tree tree = memory_tree_of(holdings, grouping, arena);
    struct table table = {node_columns,
                          COUNT(node_columns),
                          .is_tree = true,
                          .size_key = "bytes",
                          .nests_calls = grouping == GROUP_BY_STACK,
                          .note = holdings->note,
                          .evidence = node_evidence};

    table_set_rows(&table, tree.nodes, tree.count);
    return table;
}

static void build_memory_tree(struct request *request, struct table *table)
{
    struct holdings holdings = holdings_compute(request, request->query.position);
    enum grouping asked = request->query.grouping, grouping = memory_grouping(asked);

    *table = memory_tree_table(&holdings, grouping, request->arena);
    if (holdings.note)
        return;
    table->headline = arena_printf(
        request->arena, "%s in %s %s at %s %" PRId64 ", by %s%s.", format_bytes(holdings.whole_bytes).text,
        holdings.heap ? "the plan of" : "allocator", holdings.heap ? holdings.heap->program : holdings.allocator->name,
        request->query.position == UNKNOWN ? "its peak, position" : "position", holdings.position,
        grouping == GROUP_BY_ROLE ? "inferred " : "", grouping_names[grouping]);
    if (asked != grouping && asked != GROUP_BY_PROGRAM)
        table->note = arena_printf(request->arena, "memory-tree ignores --group-by %s", grouping_names[asked]);
    else if (!table->row_count && !*request->query.scope.filter)
        table->note = "nothing is live there";
}

static const char *draw_map(const struct segment_row *row, struct arena *arena)
{
    struct builder map = {0};

    for (size_t i = 0; i < MAP_CELLS; i++)
        builder_add(&map, row->filled[i] > 0.99 ? glyph("█", "#")
                          : row->filled[i] > 0  ? glyph("▒", "+")
                                                : glyph("·", "."));
    return builder_finish(&map, arena);
}

static void build_segments(struct request *request, struct table *table)
{
    struct allocators allocators = allocators_compute(request);
    int64_t asked = request->query.position;
    VEC(struct segment_row) rows = {0};

    for (const struct allocator *one = allocators.items; one && one < allocators.items + allocators.count; one++) {
        struct segment_rows own = asked >= one->count
                                      ? (struct segment_rows){0}
                                      : segments_at(one, asked != UNKNOWN ? asked : one->peak_position, request->arena);

        for (size_t i = 0; i < own.count; i++) {
            own.items[i].name = arena_printf(request->arena, "%#" PRIx64, own.items[i].address);
            own.items[i].map = draw_map(&own.items[i], request->arena);
            vec_push(&rows, own.items[i]);
        }
    }
    arena_adopt(request->arena, rows.items);
    table_set_rows(table, rows.items, rows.count);
    table->note = rows.count ? NULL : "no segment is known there; only a PyTorch memory snapshot has them";
}

static struct evidence failure_evidence(const struct table *table, size_t index)
{
    const struct failure_row *row = table_row(table, index, NULL);

    if (row->allocator)
        return (struct evidence){.host = row->host, .pane = "allocations", .event_name = row->allocator->name};
    return (struct evidence){.host = row->host, .program = row->is.program};
}

static void build_oom(struct request *request, struct table *table)
{
    struct failures failures = failures_compute(request);

    table_set_rows(table, failures.rows, failures.count);
    table->evidence = failure_evidence;
    if (failures.count)
        table->headline = telling_failure(&failures)->message;
    else if (!run_has_failures(request->run))
        table->note = "no allocation is recorded to have failed";
}

const struct report memory_tree_report = REPORT(
    "memory-tree", "What is live at the peak (or --at), by role, stack or shape", node_columns, build_memory_tree,
    .obeys = OP_SCOPE | BY_ALLOCATOR | BY_MEMORY_SPACE | AT_POSITION | WITH_GROUPING | WITH_MEMORY_GROUPING);
const struct report segments_report =
    REPORT("segments", "Reserved memory and its holes, at the peak (or --at)", segment_columns, build_segments,
           .obeys = BY_RANGE | BY_HOST | BY_DEVICE | BY_ALLOCATOR | AT_POSITION);
const struct report oom_report = REPORT("oom", "The allocations that failed, and why", failure_columns, build_oom,
                                        .obeys = (DEVICE_SCOPE & ~BY_NAME) | BY_ALLOCATOR);
