/* NVTX's ranges and marks. PyTorch's are its operators and annotations, as in a trace of its own. */
#include "load/nsys/nsys.h"
#include "load/torch/operators.h"
#include "names/fits.h"

enum { TYPE = OWNER + 1, LAST_THREAD, TEXT, TEXT_ID, PAYLOAD, PAYLOAD_ID };
enum { TYPE_MARK = 34, TYPE_PUSHED = 59, TYPE_STARTED = 60 };

struct slice nvtx_payload_number(const char *payload, const char *key)
{
    const char *at = strstr(payload, key);

    at = at ? at + strlen(key) : "";
    at += strspn(at, ": ");
    return (struct slice){at, strspn(at, "-0123456789")};
}

/* What follows the label, up to the next label; empty if the text has none. */
static struct slice field_of(const char *text, const char *label)
{
    const char *start = strstr(text, label);

    if (!start)
        return slice_of("");
    start += strlen(label);

    const char *next = strstr(start, " = "), *comma = next ? memrchr(start, ',', (size_t)(next - start)) : NULL;

    return (struct slice){start, comma ? (size_t)(comma - start) : strlen(start)};
}

/* Both have the same form. Only operators have a sequence number, but not all of them do. */
static bool is_operator(const char *name)
{
    const char *colons = strstr(name, "::");

    if (colons)
        return colons > name && strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_C") == (size_t)(colons - name);
    return name_fits(name, "triton_*|record_param_comms|detach|detach_|Torch-Compiled Region*|CompiledFunction*|"
                           "*(dynamo_timed)");
}

/* "aten::addmm, seq = 1, op_id = 6, sizes = [[32], [8, 96], [96, 32], [], []]". False if the text is not PyTorch's. */
static bool describe_pytorch(struct nsys *nsys, struct nsys_process *process, const char *text, struct record *record)
{
    const char *end = strstr(text, ", seq = ");
    int64_t sequence = end ? json_whole(field_of(end, ", seq = ")) : UNKNOWN;

    end = end ? end : strstr(text, ", op_id = ");
    if (!end)
        return false;

    struct slice name = {text, (size_t)(end - text)};

    record->name = nsys_text(nsys, process, name);
    if (sequence >= 0 || is_operator(trace_text(&process->trace, record->name)))
        record->category = CATEGORY_OPERATOR;
    record->link = sequence >= 0 && sequence < INT64_MAX ? (uint64_t)sequence + 1 : 0;
    if (torch_has_cost(name))
        details_add(&nsys->buffer, "Input Dims", field_of(end, ", sizes = "));
    record->details = details_finish(&nsys->buffer, &process->trace);
    return true;
}

static void describe(struct nsys *nsys, struct nsys_process *process, const char *text, const char *payload,
                     struct record *record)
{
    record->category = CATEGORY_ANNOTATION;
    if (!describe_pytorch(nsys, process, text, record) && !nvtx_describe_xla(nsys, process, text, payload, record) &&
        !nvtx_describe_nccl(nsys, process, text, payload, record))
        record->name = nsys_text(nsys, process, slice_of(*text ? text : "unnamed"));
}

/* A registered string comes again and again, and XLA's payloads lead to long texts. */
static void describe_row(struct nsys *nsys, struct nsys_process *process, const struct rows *rows,
                         struct record *record)
{
    const char *text = row_text(rows, TEXT).start, *payload = row_text(rows, PAYLOAD).start;

    if (*text && !*payload) {
        describe(nsys, process, text, payload, record);
        return;
    }

    const struct record *records = process->trace.records.all.items;
    int64_t id = row_integer(rows, TEXT_ID), payload_id = row_integer(rows, PAYLOAD_ID);
    const uint64_t parts[] = {hash_text(text), (uint64_t)id, hash_text(payload), (uint64_t)payload_id,
                              (uint64_t)process_in(row_integer(rows, OWNER))};
    uint64_t key = hash_bytes(parts, sizeof parts);
    uint32_t first = idmap_get(&process->kinds, key);

    if (first == NONE) {
        text = *text ? text : nsys_string(nsys, id);
        payload = *payload ? payload : nsys_string(nsys, payload_id);
        database_spend(nsys->database, strlen(text) + strlen(payload));
        describe(nsys, process, text, payload, record);
        idmap_put(&process->kinds, key, (uint32_t)(record - records));
    } else {
        record->category = records[first].category;
        record->name = records[first].name;
        record->details = records[first].details;
        record->link = records[first].link;
    }
}

/* No thread is inside a range that another one ends. */
static uint32_t shared_thread(struct nsys *nsys, struct nsys_process *process, int64_t global_id)
{
    uint32_t thread = nsys_thread(nsys, process, global_id | ID_MASK);

    idmap_put(&process->trace.names[NAMING_THREAD], thread,
              nsys_text(nsys, process, slice_of("Ranges across threads")));
    return thread;
}

/* nsys 2026.1 gives a range that was never popped no length, and leaves its time on the system's clock. */
static void mend_unclosed(const struct nsys *nsys, struct record *range)
{
    int64_t since_start_ns = add_capped(range->start, -nsys->epoch_ns);

    if (!range->duration_ps && since_start_ns > nsys->duration_ns && since_start_ns >= nsys->uptime_ns &&
        since_start_ns - nsys->uptime_ns <= nsys->duration_ns) {
        range->start -= nsys->uptime_ns;
        range->phase = PHASE_OPEN_ENDED;
    }
}

void nvtx_read(struct nsys *nsys)
{
    bool has_gpu_work = nsys->processes.count > 0;

    for (struct rows rows = database_scan(nsys->database, nsys_tables[TABLE_RANGES],
                                          "start end globalTid eventType endGlobalTid text textId jsonText jsonTextId");
         rows_next(&rows);) {
        int64_t type = row_integer(&rows, TYPE), thread = row_integer(&rows, OWNER);
        int64_t last_thread = row_integer(&rows, LAST_THREAD);

        if (type != TYPE_MARK && type != TYPE_PUSHED && type != TYPE_STARTED)
            continue;

        struct nsys_process *own = has_gpu_work ? nsys_find_process(nsys, thread) : nsys_add_process(nsys, thread);
        struct nsys_process *process = own ? own : nsys->processes.items[0];
        struct record *record = nsys_add_record(nsys, process, &rows, TABLE_RANGES);

        describe_row(nsys, process, &rows, record);
        record->thread = last_thread != UNKNOWN && last_thread != thread ? shared_thread(nsys, process, thread)
                                                                         : nsys_thread(nsys, process, thread);
        if (type == TYPE_MARK)
            record->phase = PHASE_SPAN;
        else
            mend_unclosed(nsys, record);
        /* The operators and steps of a process with no work, such as a data loader's, are not the host's. */
        if (!own) {
            record->category = CATEGORY_OTHER;
            record->link = 0;
        }
    }
}

/* The engine's own range has no sequence number, and nothing else says which way the operator inside it goes. */
void nvtx_mark_backward(struct trace *trace)
{
    struct record *records = trace->records.all.items;

    for (size_t place = 0; place < trace->span_count; place++) {
        struct record *record = &records[trace->order[place]];
        uint32_t parent = trace->parents[trace->order[place]];

        if (record->category == CATEGORY_OPERATOR && parent != NONE && !records[parent].link &&
            starts_with(trace_text(trace, records[parent].name), "autograd::engine::evaluate_function")) {
            record->link |= LINK_IS_BACKWARD;
            records[parent].link = record->link;
        }
    }
}
