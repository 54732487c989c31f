/* One event, from its fields to a record. */
#include <ctype.h>
#include <stdlib.h>

#include "load/chrome/chrome.h"
#include "load/torch/operators.h"
#include "names/collectives.h"

static bool slice_ends_with(struct slice text, const char *end)
{
    return text.length >= strlen(end) && memcmp(text.start + text.length - strlen(end), end, strlen(end)) == 0;
}

static bool is_only_a_signal(struct slice name)
{
    return slice_is(name, "event_wait") || slice_is(name, "event_record");
}

static enum category category_of(const struct chrome_event *event)
{
#define NAMED(text, category)                                                                                          \
    {                                                                                                                  \
        {text, sizeof(text) - 1}, category                                                                             \
    }
    static const struct {
        struct slice name;
        enum category category;
    } known[] = {
        NAMED("python_function", CATEGORY_PYTHON),
        NAMED("cpu_op", CATEGORY_OPERATOR),
        NAMED("cuda_runtime", CATEGORY_RUNTIME),
        NAMED("kernel", CATEGORY_KERNEL),
        NAMED("user_annotation", CATEGORY_ANNOTATION),
        NAMED("gpu_memcpy", CATEGORY_COPY),
        NAMED("gpu_memset", CATEGORY_FILL),
        NAMED("Operator", CATEGORY_OPERATOR),
        NAMED("Runtime", CATEGORY_RUNTIME),
        NAMED("Kernel", CATEGORY_KERNEL),
        NAMED("Memcpy", CATEGORY_COPY),
        NAMED("Memset", CATEGORY_FILL),
        NAMED("gpu_user_annotation", CATEGORY_NO_WORK),
        NAMED("cuda_sync", CATEGORY_NO_WORK),
        NAMED("cuda_profiler_range", CATEGORY_NO_WORK),
        NAMED("cuda_event", CATEGORY_NO_WORK),
        NAMED("mtia_counters", CATEGORY_NO_WORK),
        NAMED("xpu_scope_profiler", CATEGORY_NO_WORK),
        NAMED("hpu_op", CATEGORY_RUNTIME),
        NAMED("xpu_sync", CATEGORY_CAPTURE),
        NAMED("mtia_ccp_events", CATEGORY_MTIA),
        NAMED("Trace", CATEGORY_CAPTURE),
        NAMED("overhead", CATEGORY_CAPTURE),
    };
#undef NAMED
    struct slice name = event->category.text;

    if (slice_is(event->name.text, "[memory]") || slice_is(event->name.text, "[OutOfMemory]"))
        return CATEGORY_MEMORY;
    for (size_t i = 0; i < COUNT(known); i++)
        if (known[i].name.length == name.length && memcmp(known[i].name.start, name.start, name.length) == 0)
            return known[i].category == CATEGORY_MTIA && is_only_a_signal(event->name.text) ? CATEGORY_NO_WORK
                                                                                            : known[i].category;
    return slice_ends_with(name, "_runtime") || slice_ends_with(name, "_driver") ? CATEGORY_RUNTIME : CATEGORY_OTHER;
}

static void add_ended(struct builder *buffer, struct slice text)
{
    vec_reserve(&buffer->text, text.length + 1);
    memcpy(buffer->text.items + buffer->text.count, text.start, text.length);
    buffer->text.count += text.length;
    buffer->text.items[buffer->text.count++] = '\0';
}

static uint32_t add_text(struct records *records, const struct json_value *value, struct builder *buffer)
{
    struct slice text = json_text(value, buffer);

    return intern_add(&records->texts, text.start, text.length);
}

static uint32_t add_thread(struct records *records, struct slice pid, struct slice tid, struct builder *buffer)
{
    buffer->text.count = 0;
    add_ended(buffer, pid);
    add_ended(buffer, tid);
    return intern_add(&records->texts, buffer->text.items, buffer->text.count);
}

static bool describes_dma(struct slice key)
{
    return slice_is(key, "direction") || slice_is(key, "size");
}

static bool describes_launch(struct slice key)
{
    return slice_is(key, "grid") || slice_is(key, "block") || slice_is(key, "registers per thread") ||
           slice_is(key, "shared memory") || slice_is(key, "est. achieved occupancy %");
}

static bool describes_wait(struct slice key)
{
    return slice_is(key, "wait_on_stream") || slice_is(key, "wait_on_cuda_event_record_corr_id");
}

static bool describes_collective(struct slice key)
{
    return slice_is(key, "Collective name") || slice_is(key, "In msg nelems") || slice_is(key, "Out msg nelems") ||
           slice_is(key, "dtype") || slice_is(key, "Group size") || slice_is(key, "Process Group Name");
}

static bool describes_inputs(struct slice key)
{
    return slice_is(key, "Input Dims") || slice_is(key, "Input type") || slice_is(key, "Concrete Inputs") ||
           slice_is(key, "Input Strides");
}

/* What tells one kernel's or operator's label from another's. Few events differ in it, so it is kept as one text. */
static void take_details(struct records *records, const struct chrome_event *event, struct record *record,
                         struct builder *buffer)
{
    struct slice name = event->name.text;
    bool is_call = record->category <= CATEGORY_ANNOTATION, is_backward = false;
    bool needs_inputs = is_call && (torch_has_cost(name) || call_may_size_collective(name));

    buffer->text.count = 0;
    for (const struct chrome_argument *it = event->arguments.items;
         it && it < event->arguments.items + event->arguments.count; it++) {
        if (is_call ? slice_is(it->key, "Sequence number") : slice_is(it->key, "correlation")) {
            record->link = json_whole(it->value.text) >= 0 ? (uint64_t)json_whole(it->value.text) + 1 : 0;
            records->is_kineto = true;
        } else if (is_call && slice_is(it->key, "Fwd thread id")) {
            is_backward = json_whole(it->value.text) > 0;
        } else if (record->category <= CATEGORY_RUNTIME &&
                   (slice_is(it->key, "External id") || slice_is(it->key, "external id"))) {
            vec_push(&records->external_ids,
                     (struct external_id){(uint32_t)records->all.count, (uint32_t)json_whole(it->value.text)});
        } else if (describes_collective(it->key) ||
                   (is_call ? (needs_inputs && describes_inputs(it->key)) || slice_is(it->key, "Call stack")
                            : describes_launch(it->key) || describes_wait(it->key) ||
                                  (record->category == CATEGORY_MTIA && describes_dma(it->key)))) {
            add_ended(buffer, it->key);
            add_ended(buffer, it->value.text);
        }
    }
    record->link |= is_backward ? LINK_IS_BACKWARD : 0;
    if (buffer->text.count && record->category != CATEGORY_COPY)
        record->details = intern_add(&records->texts, buffer->text.items, buffer->text.count);
}

static void take_amounts(struct records *records, const struct chrome_event *event, struct record *record)
{
    struct amounts amounts = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};

    for (const struct chrome_argument *it = event->arguments.items;
         it && it < event->arguments.items + event->arguments.count; it++) {
        int64_t *amount = slice_is(it->key, "Bytes") || slice_is(it->key, "bytes") ? &amounts.bytes
                          : slice_is(it->key, "Total Allocated")                   ? &amounts.allocated_bytes
                          : slice_is(it->key, "Total Reserved")                    ? &amounts.reserved_bytes
                          : slice_is(it->key, "Device Type")                       ? &amounts.device_type
                          : slice_is(it->key, "Device Id")                         ? &amounts.device
                                                                                   : NULL;
        int64_t value = amount || slice_is(it->key, "Addr") ? json_whole(it->value.text) : UNKNOWN;

        if (amount)
            *amount = value > -TIME_LIMIT && value < TIME_LIMIT ? value : UNKNOWN;
        else if (value != UNKNOWN)
            record->link = (uint64_t)value;
    }
    record->details = (uint32_t)records->amounts.count;
    vec_push(&records->amounts, amounts);
}

/* In a category that we do not know, it is a sign of a device's work. */
static void take_correlation(const struct chrome_event *event, struct record *record)
{
    for (size_t i = 0; i < event->arguments.count; i++)
        if (slice_is(event->arguments.items[i].key, "correlation") &&
            json_whole(event->arguments.items[i].value.text) >= 0)
            record->link = (uint64_t)json_whole(event->arguments.items[i].value.text) + 1;
}

static void record_metadata(struct records *records, const struct chrome_event *event, struct builder *buffer)
{
    enum naming_kind kind = slice_is(event->name.text, "thread_name")      ? NAMING_THREAD
                            : slice_is(event->name.text, "process_name")   ? NAMING_PROCESS
                            : slice_is(event->name.text, "process_labels") ? NAMING_LABEL
                                                                           : NAMING_KINDS;

    for (size_t i = 0; kind != NAMING_KINDS && i < event->arguments.count; i++) {
        const struct chrome_argument *it = &event->arguments.items[i];

        if (kind == NAMING_LABEL ? slice_is(it->key, "labels") : slice_is(it->key, "name")) {
            uint32_t thread = add_thread(records, event->pid.text, event->tid.text, buffer);

            vec_push(&records->namings, (struct naming){thread, add_text(records, &it->value, buffer), kind});
        }
    }
}

/* From either of its keys. */
static struct json_value id_of(const struct chrome_event *event, bool *is_local)
{
    struct json json = {event->id2.text.start, event->id2.text.start + event->id2.text.length, 0};
    struct json_value id;
    struct slice key;
    bool has_id2 = event->id2.text.length && !event->id2.is_string && json_take(&json, '{') && json_key(&json, &key) &&
                   json_next_value(&json, &id);

    *is_local = has_id2 && slice_is(key, "local");
    return has_id2 ? id : event->id;
}

static uint64_t hash_slice(struct slice text)
{
    return hash_bytes(text.start, text.length);
}

/* 47, "47" and "0x2F" are one id. One of over 64 bits goes by its text. */
static uint64_t id_value(struct slice id)
{
    char *end = NULL;
    uint64_t number = id.length && id.length <= 20 && isdigit((unsigned char)*id.start)
                          ? strtoull(id.start, &end, (id.start[1] | 0x20) == 'x' ? 16 : 10)
                          : 0;

    return end == id.start + id.length && number != UINT64_MAX ? number : hash_slice(id);
}

/* What the marks of one async event or flow share. The legacy phases go by their name, and not by their category. */
static uint64_t link_of(const struct chrome_event *event)
{
    bool is_local, is_legacy = strchr("STpF", *event->phase.text.start);
    uint64_t id = id_value(id_of(event, &is_local).text);
    uint64_t family = hash_mix(hash_slice(is_legacy ? event->name.text : event->category.text), is_legacy);

    return hash_mix(
        hash_mix(hash_mix(family, hash_slice(event->scope.text)), is_local ? hash_slice(event->pid.text) : 0), id);
}

/* The name with a part that tells it from its namesakes, as "memory[1]". */
static uint32_t add_qualified(struct records *records, uint32_t name, struct slice part, struct builder *buffer)
{
    buffer->text.count = 0;
    builder_printf(buffer, "%s[%.*s]", records->texts.all.items[name].bytes, (int)part.length, part.start);
    return intern_add(&records->texts, buffer->text.items, buffer->text.count);
}

/* Each argument is a series, and a track of its own. */
static void record_samples(struct records *records, const struct chrome_event *event, struct record record,
                           struct builder *buffer)
{
    bool is_local;
    struct slice id = id_of(event, &is_local).text;

    record.name = id.length ? add_qualified(records, record.name, id, buffer) : record.name;
    record.thread = add_thread(records, event->pid.text, (struct slice){"", 0}, buffer);
    record.category = category_of(event) == CATEGORY_NO_WORK ? CATEGORY_NO_WORK : CATEGORY_OTHER;
    for (size_t i = 0; i < event->arguments.count; i++) {
        const struct chrome_argument *it = &event->arguments.items[i];
        double value = json_fraction(it->value.text);

        memcpy(&record.link, &value, sizeof value);
        record.details = intern_add(&records->texts, it->key.start, it->key.length);
        /* In a text, a comma may as well part thousands. */
        if (!isnan(value) && !(it->value.is_string && memchr(it->value.text.start, ',', it->value.text.length)))
            vec_push(&records->all, record);
    }
}

static struct slice step_of(const struct chrome_event *event)
{
    for (size_t i = 0; i < event->arguments.count; i++)
        if (slice_is(event->arguments.items[i].key, "step"))
            return event->arguments.items[i].value.text;
    return slice_of("step");
}

static void record_binding(struct records *records, const struct chrome_event *event, const struct record *owner)
{
    bool arrives = slice_is(event->flow_in.text, "true"), leaves = slice_is(event->flow_out.text, "true");

    if (arrives || leaves)
        vec_push(&records->all, (struct record){.start = owner->start,
                                                .start_rest_ps = owner->start_rest_ps,
                                                .offset = owner->offset,
                                                .link = hash_mix(1, id_value(event->bind_id.text)),
                                                .name = owner->name,
                                                .thread = owner->thread,
                                                .details = NONE,
                                                .phase = (char)(!arrives ? '>'
                                                                : leaves ? '='
                                                                         : '<')});
}

static char phase_of(const struct chrome_event *event)
{
    static const char written[] = "XBEiIRbneSTpFstfC", meant[] = "XBEXXXbnebTpestfC";
    const char *known =
        event->phase.text.length == 1 && *event->phase.text.start ? strchr(written, *event->phase.text.start) : NULL;

    if (!known)
        return PHASE_DROPPED;
    /* An end that says so belongs to the event around it, like a step; any other to the next event. */
    return (char)(*known == 'f' && !event->binding.text.length ? 'F' : meant[known - written]);
}

static void take_duration(const struct chrome_event *event, struct record *record)
{
    int64_t ns;
    int rest_ps;

    if (json_decimal(event->duration.text, 3, &ns, &rest_ps) && ns >= 0 && rest_ps >= 0 && ns < TIME_LIMIT / 4000)
        record->duration_ps = 1000 * ns + rest_ps;
    else
        record->phase = PHASE_OPEN_ENDED;
}

/* PyTorch's flows from launches, in any year's spelling. */
static bool repeats_correlation(const struct chrome_event *flow)
{
    return slice_is(flow->category.text, "ac2g") || slice_is(flow->category.text, "async_cpu_to_gpu") ||
           (slice_is(flow->category.text, "async") && slice_is(flow->name.text, "launch"));
}

void chrome_record_event(struct records *records, const struct chrome_event *event, uint64_t offset,
                         struct builder *buffer)
{
    struct record record = {.offset = offset, .details = NONE, .phase = phase_of(event)};
    bool is_flow = record_is_flow(&record);
    bool is_async = record.phase != PHASE_SPAN && record.phase && strchr("bneTp", record.phase);
    int rest_ps;

    if (slice_is(event->phase.text, "M"))
        record_metadata(records, event, buffer);
    if (!record.phase || (is_flow && repeats_correlation(event)))
        return;
    if (!json_decimal(event->start.text, 3, &record.start, &rest_ps)) {
        records->untimed++;
        return;
    }
    record.start_rest_ps = (int16_t)rest_ps;
    record.name = add_text(records, &event->name, buffer);
    if (record.phase == PHASE_COUNTER) {
        record_samples(records, event, record, buffer);
        return;
    }
    record.thread = add_thread(records, event->pid.text, is_async ? (struct slice){"", 0} : event->tid.text, buffer);
    if (is_flow || is_async)
        record.link = link_of(event);
    else
        record.category = (uint8_t)category_of(event);
    if (record.phase == 'T' || record.phase == 'p')
        record.name = add_qualified(records, record.name, step_of(event), buffer);
    if (*event->phase.text.start == 'X')
        take_duration(event, &record);
    records->is_kineto |= slice_is(event->category.text, "cpu_op") || record.category == CATEGORY_MEMORY;
    if (record.category != CATEGORY_OTHER && record.category != CATEGORY_PYTHON && record.category != CATEGORY_MEMORY)
        take_details(records, event, &record, buffer);
    if (record.category == CATEGORY_MEMORY || record.category == CATEGORY_COPY)
        take_amounts(records, event, &record);
    if (record.category == CATEGORY_OTHER && record.phase == PHASE_SPAN)
        take_correlation(event, &record);
    vec_push(&records->all, record);
    if (event->bind_id.text.length && !is_flow)
        record_binding(records, event, &record);
}
