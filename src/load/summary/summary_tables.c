#include "load/summary/summary_tables.h"

#include "proto/summary.pb-c.h"

enum { MOST_COLUMNS = 32 };

struct table_reader {
    struct wire wire;
    uint64_t columns;
    int64_t raw[MOST_COLUMNS]; /* columns that the file lacks stay 0 */
};

static struct table_reader table_open(ProtobufCBinaryData bytes)
{
    struct table_reader table = {.wire = {bytes.data, bytes.data ? bytes.data + bytes.len : NULL, false}};

    table.columns = wire_varint(&table.wire, &table.columns) ? table.columns / 2 : 0;
    return table;
}

static bool next_row(struct table_reader *table)
{
    for (uint64_t i = 0, value; i < table->columns; i++) {
        if (!wire_varint(&table->wire, &value))
            return false;
        if (i < MOST_COLUMNS)
            table->raw[i] = (int64_t)(value >> 1 ^ -(value & 1));
    }
    return table->columns;
}

static int64_t moment(const struct table_reader *table, size_t column)
{
    return CLAMP(table->raw[column], -TIME_LIMIT, TIME_LIMIT);
}

static int64_t amount(const struct table_reader *table, size_t column)
{
    return CLAMP(table->raw[column], 0, TIME_LIMIT);
}

static int64_t number_or_unknown(const struct table_reader *table, size_t column)
{
    return table->raw[column] == UNKNOWN ? UNKNOWN : moment(table, column);
}

static double real(const struct table_reader *table, size_t column)
{
    double value;

    memcpy(&value, &table->raw[column], sizeof value);
    return isfinite(value) ? value : 0;
}

/* A range is its start and its length, which is -1 if there is none. */
static struct range range_at(const struct table_reader *table, size_t column)
{
    return table->raw[column + 1] < 0
               ? NO_TIME
               : (struct range){moment(table, column), moment(table, column) + amount(table, column + 1)};
}

static const char *text_at(const struct host *host, const struct table_reader *table, size_t column)
{
    return (uint64_t)table->raw[column] < host->stored.summary->n_texts
               ? host->stored.summary->texts[table->raw[column]]
               : "";
}

static const Summary__Process *summary_process(const struct host *host, const struct process *process)
{
    return host->stored.summary->processes[process->locator];
}

static void unpack_op_times(const struct host *host, const struct process *process, struct timed_ops *ops)
{
    for (struct table_reader table = table_open(summary_process(host, process)->op_times); next_row(&table);)
        if ((uint64_t)table.raw[0] < host->ops.count && table.raw[1] > 0)
            vec_push(ops, (struct timed_op){(uint32_t)table.raw[0],
                                            {table.raw[1], amount(&table, 2), amount(&table, 3), amount(&table, 4),
                                             real(&table, 5), real(&table, 6), real(&table, 7), real(&table, 8),
                                             real(&table, 9), real(&table, 10), false}});
}

static void unpack_steps(const struct host *host, struct steps *steps, struct arena *arena)
{
    for (size_t i = 0; i < host->processes.count; i++)
        if (summary_process(host, &host->processes.items[i])->has_steps)
            vec_push(&steps->devices, &host->processes.items[i]);
    for (struct table_reader table = table_open(host->stored.summary->steps);
         steps->devices.count && next_row(&table);) {
        struct step *step = steps_add(steps, text_at(host, &table, 0), moment(&table, 2), arena);

        step->programs = text_at(host, &table, 1);
        step->inferred = table.raw[3];
        step->partial = table.raw[4];
        step->marker = range_at(&table, 5);
        step->load =
            (struct step_load){table.raw[7], (enum serving_phase)CLAMP(table.raw[8], SERVING_UNKNOWN, SERVING_MIXED),
                               number_or_unknown(&table, 9), number_or_unknown(&table, 10)};
    }
    for (size_t device = 0; device < steps->devices.count; device++) {
        struct table_reader table = table_open(summary_process(host, steps->devices.items[device])->step_places);

        for (size_t i = 0; i < steps->all.count && next_row(&table); i++)
            steps->all.items[i].on[device] = (struct step_place){range_at(&table, 0), range_at(&table, 2)};
    }
}

static void unpack_step_parts(struct step_row *rows, size_t count)
{
    struct idmap by_index = {0};

    for (uint32_t i = 0; i < count; i++)
        idmap_put(&by_index, rows[i].index, i);
    for (struct table_reader table = table_open(summary_process(rows->host, rows->process)->step_parts);
         next_row(&table);) {
        if (idmap_get(&by_index, (uint64_t)table.raw[0]) == NONE)
            continue;

        struct step_row *row = &rows[idmap_get(&by_index, (uint64_t)table.raw[0])];

        for (size_t part = 0; part < STEP_PARTS; part++)
            row->parts_ps[part] = MIN(amount(&table, 1 + part), TIME_LIMIT / STEP_PARTS);
        row->inferred_input_ps = amount(&table, 9);
        row->to_device_ps = amount(&table, 10);
        row->untraced_ps = amount(&table, 11);
        row->short_gaps = amount(&table, 24);
        for (size_t i = 0; i < 3; i++) {
            row->after_sync_ps[i] = amount(&table, 12 + i);
            row->short_gaps_ps[i] = amount(&table, 25 + i);
            row->copies[1 + i] = (struct copies){amount(&table, 15 + 3 * i), amount(&table, 16 + 3 * i),
                                                 number_or_unknown(&table, 17 + 3 * i)};
        }
    }
    idmap_free(&by_index);
}

static void unpack_collective_runs(const struct host *host, const struct process *process,
                                   struct collective_run_list *runs)
{
    int64_t from_ps = 0;

    for (struct table_reader table = table_open(summary_process(host, process)->collective_runs); next_row(&table);) {
        from_ps = CLAMP(from_ps + moment(&table, 4), -TIME_LIMIT, TIME_LIMIT);
        if ((uint64_t)table.raw[0] < host->ops.count)
            vec_push(runs, (struct collective_run){(uint32_t)table.raw[0],
                                                   (uint32_t)table.raw[2],
                                                   number_or_unknown(&table, 1),
                                                   table.raw[3] & 1,
                                                   table.raw[3] & 2,
                                                   {from_ps, from_ps + amount(&table, 5)},
                                                   from_ps + amount(&table, 6),
                                                   MAX(amount(&table, 5) - amount(&table, 7), 0)});
    }
}

static void unpack_seats(const struct host *host, const struct process *process, struct seats *seats)
{
    for (struct table_reader table = table_open(summary_process(host, process)->seats); next_row(&table);)
        vec_push(&seats->all,
                 (struct seat){number_or_unknown(&table, 1), number_or_unknown(&table, 2), (uint32_t)table.raw[0]});
}

static void unpack_causes(const struct host *host, struct causes *causes)
{
    for (struct table_reader table = table_open(host->stored.summary->causes); next_row(&table);)
        vec_push(&causes->all, (struct cause){text_at(host, &table, 0), number_or_unknown(&table, 1), table.raw[2],
                                              amount(&table, 3)});
}

static struct duty unpack_duty(const struct host *host, const struct process *process)
{
    const Summary__Process *message = summary_process(host, process);
    struct range span = {message->first_op_ps, message->last_op_ps};

    return (struct duty){span.from_ps > span.until_ps ? NO_TIME : range_clip(span, host->span), message->on_duty_ps};
}

const struct unpackers summary_unpackers = {
    .op_times = unpack_op_times,
    .steps = unpack_steps,
    .step_parts = unpack_step_parts,
    .collective_runs = unpack_collective_runs,
    .seats = unpack_seats,
    .causes = unpack_causes,
    .duty = unpack_duty,
};
