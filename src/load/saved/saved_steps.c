/* Saved steps: of the input pipeline and overview pages, and of the pod viewer with its collectives. */
#include <inttypes.h>

#include "base/message.h"
#include "base/text.h"
#include "load/saved/saved.h"

#define MS 1e9
#define US 1e6

bool saved_prefers_steps(struct saved_reader *reader, enum detail detail)
{
    if (reader->has_events || detail <= reader->steps_detail)
        return false;
    reader->steps_detail = detail;
    reader->host->stored.steps.count = 0;
    return true;
}

struct step_row *saved_add_step(struct saved_reader *reader, int64_t number, int64_t duration_ps,
                                const int64_t parts_ps[STEP_PARTS])
{
    struct host *host = reader->host;
    struct step_row row = {.device = "all",
                           .name = arena_printf(&host->arena, "step %" PRId64, number),
                           .title = "step",
                           .kind = "",
                           .step = number,
                           .start_ps = UNKNOWN,
                           .position = POSITION_UNKNOWN,
                           .host = host};
    int64_t left_ps = duration_ps != UNKNOWN ? CLAMP(duration_ps, 0, TIME_LIMIT) : TIME_LIMIT;

    for (size_t part = 0; part < STEP_PARTS; part++) {
        row.parts_ps[part] = part == STEP_OTHER && duration_ps != UNKNOWN ? left_ps : CLAMP(parts_ps[part], 0, left_ps);
        row.duration_ps += row.parts_ps[part];
        left_ps -= row.parts_ps[part];
    }
    for (size_t direction = 0; direction < DIRECTION_COUNT; direction++)
        row.copies[direction] = (struct copies){UNKNOWN, UNKNOWN, UNKNOWN};
    row.marker_ps = row.duration_ps;
    row.untraced_ps = row.parts_ps[STEP_OTHER];
    vec_push(&host->stored.steps, row);
    return vec_last(&host->stored.steps);
}

void saved_place_core(struct step_row *row, Saved__Location *const *locations, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (locations[i]->global_id == row->position.chip) {
            row->position.x = locations[i]->x;
            row->position.y = locations[i]->y;
            row->position.z = locations[i]->z;
        }
    }
}

static void take_generic_step(struct saved_reader *reader, const Saved__GenericStep *step)
{
    const int64_t parts_ps[STEP_PARTS] = {
        [STEP_COMPUTE] = saved_ps(step->device_compute, MS),
        [STEP_COLLECTIVE] = saved_ps(step->collectives, MS),
        [STEP_TRANSFER] = saved_ps(step->output + step->device_to_device + step->host_to_device, MS),
        [STEP_INPUT] = saved_ps(step->wait_for_input, MS),
        [STEP_COMPILE] = saved_ps(step->compile, MS),
        [STEP_LAUNCH] = saved_ps(step->kernel_launch, MS),
        [STEP_HOST] = saved_ps(step->host_compute, MS)};
    struct step_row *row = saved_add_step(reader, step->step_number, saved_ps(step->step_time, MS), parts_ps);

    row->to_device_ps = MIN(saved_ps(step->host_to_device, MS), row->parts_ps[STEP_TRANSFER]);
}

/* Its compute includes its all-reduces. */
static void take_tpu_step(struct saved_reader *reader, const Saved__TpuStep *step)
{
    double all_reduce = fmin(step->all_reduce_compute + step->all_reduce_sync, step->compute);

    saved_add_step(
        reader, step->step_number, UNKNOWN,
        (int64_t[STEP_PARTS]){[STEP_COMPUTE] = saved_ps(step->compute - all_reduce + step->sparse_compute, MS),
                              [STEP_COLLECTIVE] = saved_ps(all_reduce, MS),
                              [STEP_TRANSFER] = saved_ps(step->outfeed, MS),
                              [STEP_INPUT] = saved_ps(step->infeed + step->sparse_infeed, MS),
                              [STEP_OTHER] = saved_ps(step->idle, MS)});
}

void saved_add_input_op(struct saved_reader *reader, const char *name, const char *group, int64_t runs, double total_ms,
                        double self_ms)
{
    struct op op = op_blank(host_text(reader->host, name));

    op.category = starts_with(name, "Iterator:") ? "Dataset"
                  : strcasestr(group, "read")    ? "read"
                                                 : host_text(reader->host, group);
    saved_add_op(&reader->host_ops, (struct saved_op){op, runs, saved_ps(total_ms, MS), saved_ps(self_ms, MS), false});
}

static void take_input(struct saved_reader *reader, const Saved__InputPipeline *input, enum detail detail)
{
    bool takes_steps = input->n_step_details && saved_prefers_steps(reader, detail);
    bool takes_ops = input->n_input_op_details && saved_prefers_ops(&reader->host_ops, detail);

    for (size_t i = 0; takes_steps && i < input->n_step_details; i++) {
        const Saved__Any *any = input->step_details[i];
        bool is_tpu = ends_with(any->type_url, "PerTpuStepDetails");
        const void *step = message_decode(is_tpu ? &saved__tpu_step__descriptor : &saved__generic_step__descriptor,
                                          any->value.data, any->value.len, &reader->host->arena);

        if (step && is_tpu)
            take_tpu_step(reader, step);
        else if (step)
            take_generic_step(reader, step);
    }
    for (size_t i = 0; takes_ops && i < input->n_input_op_details; i++) {
        const Saved__InputPipeline__Op *op = input->input_op_details[i];

        saved_add_input_op(reader, op->op_name, op->category, op->count, op->time_in_ms, op->self_time_in_ms);
    }
    saved_note_device(reader, input->hardware_type, 0);
}

void saved_take_input_pipeline(struct saved_reader *reader, const void *message)
{
    take_input(reader, message, DETAIL_INPUT);
    saved_note_diagnostics(reader, ((const Saved__InputPipeline *)message)->diagnostics);
}

static void take_analysis(struct saved_reader *reader, const Saved__Overview__Analysis *analysis)
{
    const struct {
        const char *name;
        double percent;
    } figures[] = {{"mxu_utilization_percent", analysis->mxu_utilization_percent},
                   {"device_idle_time_percent", analysis->device_idle_time_percent},
                   {"host_idle_time_percent", analysis->host_idle_time_percent},
                   {"roofline_utilization_percent", analysis->flop_rate_utilization_relative_to_roofline_percent},
                   {"device_compute_16bit_percent", analysis->device_compute_16bit_percent},
                   {"device_duty_cycle_percent", analysis->device_duty_cycle_percent}};
    bool takes_ops = analysis->n_top_device_ops && saved_prefers_ops(&reader->device_ops, DETAIL_OVERVIEW);

    for (size_t i = 0; i < COUNT(figures); i++)
        if (figures[i].percent > 0 && !reader->has_events)
            host_note_fact(reader->host, figures[i].name,
                           arena_printf(&reader->host->arena, "%.1f", figures[i].percent));
    for (size_t i = 0; takes_ops && i < analysis->n_top_device_ops; i++)
        saved_add_top_op(reader, analysis->top_device_ops[i]->name, analysis->top_device_ops[i]->category,
                         analysis->top_device_ops[i]->self_time_fraction);
}

void saved_take_overview(struct saved_reader *reader, const void *message)
{
    const Saved__Overview *page = message;

    if (page->input_analysis)
        take_input(reader, page->input_analysis, DETAIL_OVERVIEW);
    if (page->analysis)
        take_analysis(reader, page->analysis);
    if (page->run_environment) {
        saved_note_device(reader, page->run_environment->device_type, page->run_environment->device_core_count);
        saved_note_job(reader, page->run_environment->build, page->run_environment->tasks,
                       page->run_environment->n_tasks);
    }
    saved_note_diagnostics(reader, page->diagnostics);
}

static void take_core(struct saved_reader *reader, const Saved__Pod__Topology *topology, int64_t step,
                      const Saved__Pod__Record *record)
{
    static const enum step_part by_id[] = {STEP_OTHER,  STEP_COMPUTE, STEP_TRANSFER, STEP_COLLECTIVE, STEP_HOST,
                                           STEP_LAUNCH, STEP_INPUT,   STEP_TRANSFER, STEP_COMPILE};
    double parts_us[STEP_PARTS] = {[STEP_COMPUTE] = record->high_flops_compute_us,
                                   [STEP_COLLECTIVE] =
                                       record->send_duration_us + record->recv_duration_us + record->crs_duration_us +
                                       record->all_reduce_compute_duration_us + record->all_reduce_sync_duration_us,
                                   [STEP_TRANSFER] = record->host_outfeed_duration_us,
                                   [STEP_INPUT] = record->host_infeed_duration_us};
    int64_t parts_ps[STEP_PARTS];

    for (size_t i = 0; i < record->n_step_breakdown_us; i++)
        if ((uint32_t)record->step_breakdown_us[i]->key < COUNT(by_id))
            parts_us[by_id[record->step_breakdown_us[i]->key]] += record->step_breakdown_us[i]->value;
    for (size_t part = 0; part < STEP_PARTS; part++)
        parts_ps[part] = saved_ps(parts_us[part], US);

    struct step_row *row = saved_add_step(reader, step, saved_ps(record->total_duration_us, US), parts_ps);

    /* In early results, the rest is ops of no listed kind, not idle time. */
    row->untraced_ps = record->n_step_breakdown_us ? row->untraced_ps : 0;
    row->host_name = *record->host_name ? record->host_name : NULL;
    row->device = arena_printf(&reader->host->arena, "chip %d core %d", record->chip_id, record->node_id);
    row->position.chip = record->chip_id;
    row->position.core = record->node_id;
    if (topology && topology->x_dimension > 0) {
        int64_t rows = record->chip_id / topology->x_dimension,
                height = topology->y_dimension > 0 ? topology->y_dimension : INT32_MAX;

        row->position = (struct position){
            UNKNOWN,       record->chip_id, record->node_id, UNKNOWN, record->chip_id % topology->x_dimension,
            rows % height, rows / height};
        saved_place_core(row, topology->cores, topology->n_cores);
    }
}

static void add_collective(struct saved_reader *reader, struct collective_row row, uint32_t runs, double mean_us)
{
    row.program = "";
    row.occurrences = MAX(runs, 1);
    row.total_ps = saved_ps(mean_us * (double)row.occurrences, US);
    row.exposed_ps = UNKNOWN;
    row.host = reader->host;
    vec_push(&reader->host->stored.collectives, row);
}

static void take_pod_step(struct saved_reader *reader, const Saved__Pod__Topology *topology,
                          const Saved__Pod__Step *step)
{
    for (size_t i = 0; i < step->n_pod_stats_per_core; i++)
        if (step->pod_stats_per_core[i]->value)
            take_core(reader, topology, step->step_num, step->pod_stats_per_core[i]->value);
    for (size_t i = 0; i < step->n_all_reduce_op_db; i++) {
        const Saved__Pod__AllReduce *op = step->all_reduce_op_db[i];

        add_collective(
            reader,
            (struct collective_row){.name = op->name,
                                    .kind = "all-reduce",
                                    .channel = UNKNOWN,
                                    .bytes = op->data_size > 0 ? op->data_size : UNKNOWN,
                                    .group_size = op->n_replica_groups && op->replica_groups[0]->n_replica_ids > 1
                                                      ? (int64_t)op->replica_groups[0]->n_replica_ids
                                                      : UNKNOWN,
                                    .wait_ps = UNKNOWN},
            op->occurrences, op->duration_us);
    }
    for (size_t i = 0; i < step->n_channel_db; i++) {
        const Saved__Pod__Channel *channel = step->channel_db[i];

        add_collective(reader,
                       (struct collective_row){
                           .name = arena_printf(&reader->host->arena, "channel %" PRId64, channel->channel_id),
                           .kind = "send/recv",
                           .channel = channel->channel_id,
                           .bytes = channel->data_size > 0 ? channel->data_size : UNKNOWN,
                           .group_size = UNKNOWN,
                           .wait_ps = saved_ps(
                               fmin(channel->send_delay_us, channel->duration_us) * MAX(channel->occurrences, 1), US)},
                       channel->occurrences, channel->duration_us);
    }
}

void saved_take_pod(struct saved_reader *reader, const void *message)
{
    const Saved__Pod *pod = message;
    const Saved__Pod__Sequence *steps = pod->pod_stats_sequence;

    saved_note_device(reader, pod->run_environment ? pod->run_environment->tpu_type : pod->device_type,
                      steps && steps->n_pod_stats_map ? (int64_t)steps->pod_stats_map[0]->n_pod_stats_per_core : 0);
    saved_note_diagnostics(reader, pod->diagnostics);
    if (!steps || !steps->n_pod_stats_map || !saved_prefers_steps(reader, DETAIL_TABLE))
        return;
    for (size_t i = 0; i < steps->n_pod_stats_map; i++)
        take_pod_step(reader, pod->run_environment ? pod->run_environment->topology : pod->topology,
                      steps->pod_stats_map[i]);
}
