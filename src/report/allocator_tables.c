/* The tables about memory at run time. */
#include <inttypes.h>

#include "analysis/memory/allocators.h"
#include "report/reports.h"

/* clang-format off */
#define AT(member) offsetof(struct allocator, member)
static const struct column allocator_columns[] = {
    {"host",                "Host",       UNIT_TEXT,   AT(host_name),           SHOW_IF_WIDE, "Host name"},
    {"allocator",           "Allocator",  UNIT_TEXT,   AT(name),                SHOW_NAME,    "On a TPU, the device's number"},
    {"peak_bytes",          "Peak",       UNIT_BYTES,  AT(peak_bytes),          SHOW_ALWAYS,  "The most in use during the capture"},
    {"capacity_bytes",      "Capacity",   UNIT_BYTES,  AT(capacity_bytes),      SHOW_ALWAYS,  "In use and free, at the peak"},
    {"used_share",          "Used",       UNIT_SHARE,  AT(used_share),          SHOW_ALWAYS,  "The first over the second"},
    {"reserved_peak_bytes", "Reserved",   UNIT_BYTES,  AT(reserved_peak_bytes), SHOW_USUALLY, "The most that it held from the driver, in use or not"},
    {"fragmentation_share", "Fragmented", UNIT_SHARE,  AT(fragmentation_share), SHOW_USUALLY, "At the peak, as the allocator reports it"},
    {"peak_at_ps",          "At",         UNIT_MOMENT, AT(peak_at_ps),          SHOW_USUALLY, "From the start of the profile"},
    {"peak_position",       "Snapshot",   UNIT_INDEX,  AT(peak_position),       SHOW_IF_WIDE, "Of the peak, as --at takes it"},
    {"snapshots",           "Snapshots",  UNIT_COUNT,  AT(in_scope),            SHOW_IF_WIDE, "Allocations and releases"},
    {"lifetime_peak_bytes", "Ever",       UNIT_BYTES,  AT(lifetime_peak_bytes), SHOW_IF_WIDE, "The peak since the process started"},
};
#undef AT

#define AT(member) offsetof(struct allocation_row, member)
static const struct column allocation_columns[] = {
    {"host",            "Host",      UNIT_TEXT,   AT(host_name),       SHOW_NEVER,   "Host name"},
    {"allocator",       "Allocator", UNIT_TEXT,   AT(allocator),       SHOW_IF_WIDE, "That gave them"},
    {"name",            "Owner",     UNIT_TEXT,   AT(name),            SHOW_NAME,    "The op that asked for them"},
    {"bytes",           "Size",      UNIT_BYTES,  AT(bytes),           SHOW_ALWAYS,  "Of all its blocks"},
    {"used_share",      "Share",     UNIT_SHARE,  AT(used_share),      SHOW_ALWAYS,  "Of the memory in use"},
    {"count",           "Blocks",    UNIT_COUNT,  AT(count),           SHOW_USUALLY, "That are alike"},
    {"each_bytes",      "Each",      UNIT_BYTES,  AT(each_bytes),      SHOW_USUALLY, "As granted"},
    {"requested_bytes", "Asked for", UNIT_BYTES,  AT(requested_bytes), SHOW_IF_WIDE, "For each"},
    {"type",            "Type",      UNIT_TEXT,   AT(type),            SHOW_IF_WIDE, "Of the elements"},
    {"shape",           "Shape",     UNIT_TEXT,   AT(shape),           SHOW_USUALLY, "Of the tensor"},
    {"role",            "Role",      UNIT_TEXT,   AT(role_name),       SHOW_USUALLY, "Such as optimizer or activation; inferred from the stack"},
    {"region",          "Region",    UNIT_TEXT,   AT(region),          SHOW_IF_WIDE, "Such as output or temp"},
    {"allocated_at_ps", "From",      UNIT_MOMENT, AT(allocated_at_ps), SHOW_IF_WIDE, "When the first was allocated"},
    {"freed_at_ps",     "Until",     UNIT_MOMENT, AT(freed_at_ps),     SHOW_IF_WIDE, "When it was freed"},
    {"source",          "Source",    UNIT_TEXT,   AT(source),          SHOW_IF_WIDE, "file:line"},
    {"stack",           "Stack",     UNIT_TEXT,   AT(stack),           SHOW_NEVER,   "A frame on each line, innermost first"},
};
#undef AT
/* clang-format on */

static struct evidence allocator_evidence(const struct table *table, size_t index)
{
    const struct allocator *row = table_row(table, index, NULL);

    return (struct evidence){.host = row->host, .pane = "allocations", .event_name = row->name};
}

static void build_allocators(struct request *request, struct table *table)
{
    struct allocators allocators = allocators_compute(request);
    const struct allocator *fullest = fullest_allocator(&allocators);

    table_set_rows(table, allocators.items, allocators.count);
    table_filter(table, &request->filter.filter, request->arena);
    for (size_t i = 0; i < table->row_count; i++)
        if (((const struct allocator *)table_row(table, i, NULL))->snapshots == fullest->snapshots)
            table->first_row = i;
    table->note = allocators.note;
    table->evidence = allocator_evidence;
}

static struct evidence allocation_evidence(const struct table *table, size_t index)
{
    const struct allocation_row *row = table_row(table, index, NULL);
    int64_t from_ps = row->allocated_at_ps != UNKNOWN ? row->allocated_at_ps : row->freed_at_ps;

    return (struct evidence){.has_range = from_ps != UNKNOWN, .range = {from_ps, MAX(from_ps, row->freed_at_ps)}};
}

static void build_allocations(struct request *request, struct table *table)
{
    struct allocators allocators = allocators_compute(request);
    struct allocation_rows rows = {0};
    int64_t asked = request->query.position;

    for (const struct allocator *one = allocators.items; one && one < allocators.items + allocators.count; one++)
        if (asked < one->count)
            list_allocations(request, one, asked != UNKNOWN ? asked : one->peak_position, &rows);
    arena_adopt(request->arena, rows.all.items);
    table_set_rows(table, rows.all.items, rows.all.count);
    table->evidence = allocation_evidence;
    table->note = allocators.note;
    if (!table->note && !rows.all.count && !*request->query.scope.filter)
        table->note = arena_printf(request->arena, "nothing is allocated at snapshot %" PRId64, MAX(asked, 0));
}

const struct report allocators_report =
    REPORT("allocators", "Peak, capacity and fragmentation at run time", allocator_columns, build_allocators,
           .obeys = DEVICE_SCOPE | BY_ALLOCATOR);
const struct report allocations_report =
    REPORT("allocations", "What is allocated at the peak (or --at a snapshot)", allocation_columns, build_allocations,
           .obeys = DEVICE_SCOPE | BY_SHAPE | BY_ALLOCATOR | AT_POSITION);
