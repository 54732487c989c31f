/* The metrics of a tfstreamz plane that are not plain numbers. Each counts from the start of the process, so its last
 * snapshot says all. */
#include "base/message.h"
#include "load/xplane/xplane.h"

static double stated_percentile(const Xplane__Percentiles *message, double percent)
{
    for (size_t i = 0; i < message->n_points; i++)
        if (message->points[i]->percentile == percent)
            return message->points[i]->value;
    return NAN;
}

/* As if the values of a bucket were evenly spread. */
static double bucket_percentile(const Xplane__Histogram *histogram, double percent)
{
    double wanted = histogram->count * percent / 100, low = histogram->min;

    for (size_t i = 0; i < MIN(histogram->n_counts, histogram->n_limits); i++) {
        double high = fmin(histogram->limits[i], histogram->max);

        if (histogram->counts[i] > 0 && wanted <= histogram->counts[i])
            return low + (high - low) * wanted / histogram->counts[i];
        wanted -= histogram->counts[i];
        low = fmax(high, histogram->min);
    }
    return NAN;
}

/* Nothing says which of two messages the bytes are, but their first three fields differ in type. */
static bool is_histogram(const struct xstat *stat)
{
    struct wire_field field;

    for (struct wire wire = {stat->bytes, stat->bytes + stat->value, false}; wire_next(&wire, &field);)
        if (field.tag == TAG(1, FIXED64) || field.tag == TAG(2, FIXED64) || field.tag == TAG(3, FIXED64))
            return true;
    return false;
}

static void read_distribution(const struct xstat *stat, struct metric *metric, struct arena *scratch)
{
    const void *message =
        message_decode(is_histogram(stat) ? &xplane__histogram__descriptor : &xplane__percentiles__descriptor,
                       stat->bytes, stat->value, scratch);
    const Xplane__Histogram *histogram = is_histogram(stat) ? message : NULL;
    const Xplane__Percentiles *stated = is_histogram(stat) ? NULL : message;

    if (!histogram && !stated)
        return;
    metric->samples = histogram ? round_capped(histogram->count) : (int64_t)(stated->samples_ever & INT64_MAX);
    if (metric->samples <= 0)
        return;
    metric->min = histogram ? histogram->min : stated->min;
    metric->max = histogram ? histogram->max : stated->max;
    metric->mean = histogram ? histogram->sum / histogram->count : stated->mean;
    metric->p50 = histogram ? bucket_percentile(histogram, 50) : stated_percentile(stated, 50);
    metric->p95 = histogram ? bucket_percentile(histogram, 95) : stated_percentile(stated, 95);
    metric->p99 = histogram ? bucket_percentile(histogram, 99) : stated_percentile(stated, 99);
}

struct metric xplane_metric(struct host *host, const struct plane *plane, const struct xstat *stat)
{
    struct stat_name name = plane_stat_name(plane, stat->id);
    struct metric metric = METRIC_UNKNOWN(name.text);
    struct arena scratch = {0};

    metric.description = name.description;
    if (stat->type == VALUE_BYTES)
        read_distribution(stat, &metric, &scratch);
    else
        metric.text = xstat_text(plane, stat, &host->strings);
    arena_free(&scratch);
    return metric;
}
