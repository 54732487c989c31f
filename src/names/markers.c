#include "names/markers.h"

#include "base/text.h"
#include "base/units.h"
#include "names/fits.h"

const char *step_title_in(const char *name, struct arena *arena)
{
    size_t length = strlen(name);

    while (length && strchr("0123456789", name[length - 1]))
        length--;
    while (length && strchr(" #-_", name[length - 1]))
        length--;
    return length ? arena_text(arena, name, length) : "step";
}

int64_t step_number_in(const char *name, int64_t otherwise)
{
    const char *space = strrchr(name, ' ');
    int64_t number;

    return parse_integer(space ? space + 1 : name, &number) ? number : otherwise;
}

/* Newer versions put "[0] " before it. Nsight Systems has only the range of the module. */
bool call_runs_program(const char *name)
{
    return ends_with(name, "GpuExecutable::ExecuteThunks") || starts_with(name, "XlaModule ");
}

const char *stream_short_name(const char *name)
{
    return starts_with(name, "Stream #") ? name + strlen("Stream ") : name;
}

const char *thread_plain_name(const char *name, struct arena *arena)
{
    if (!starts_with(name, "thread ") || !strstr(name, " (") || !ends_with(name, ")"))
        return name;

    const char *id = name + strlen("thread "), *title = strchr(id, '(') + 1;

    return arena_printf(arena, "%.*s/%.*s", (int)strlen(title) - 1, title, (int)strcspn(id, " "), id);
}

static bool is_in_profiler(const char *name)
{
    return name_fits(name, "*profiler.py*|*profiler_v2.py*");
}

bool call_starts_profiler(const char *name)
{
    return is_in_profiler(name) && name_fits(name, "* start_trace|* start");
}

bool call_stops_profiler(const char *name)
{
    return is_in_profiler(name) && name_fits(name, "* stop_trace|* stop");
}

bool event_marks_drop(const char *name)
{
    return equals(name, "Trace Buffers Dropped");
}

bool warning_tells_of_drop(const char *message)
{
    return name_fits(message, "(?i)*dropped*") || name_fits(message, "*too many*");
}

/* The first that fits applies. A driver's calls may end in a version or "_ptsz". */
/* clang-format off */
static const struct {
    enum call_order order;
    const char *names;
} orders[] = {
    {ORDER_AWAITS_ALL,    "cudaDeviceSynchronize*|hipDeviceSynchronize*|cuCtxSynchronize*|cudaThreadSynchronize*"},
    {ORDER_AWAITS_ALL,    "*block_until_ready|* device_get"},
    {ORDER_AWAITS_STREAM, "cudaStreamSynchronize*|hipStreamSynchronize*|cuStreamSynchronize*"},
    {ORDER_AWAITS_SOME,   "cudaEventSynchronize*|hipEventSynchronize*|cuEventSynchronize*"},
    {ORDER_AWAITS_SOME,   "Acquire semaphore|np.asarray(jax.Array)|* _value"},
    {ORDER_DRAINS,        "cudaFree|cudaFree_v*|cudaFreeHost*|cuMemFree|cuMemFree_v*|hipFree|hipHostFree"},
    {ORDER_POLLS,         "cudaEventQuery*|cudaStreamQuery*|cuEventQuery*|cuStreamQuery*|hipEventQuery*|hipStreamQuery*"},
    {ORDER_HOLDS_STREAM,  "cudaStreamWaitEvent*|hipStreamWaitEvent*|cuStreamWaitEvent*"},
    {ORDER_FOR_CALLER,    "autograd::engine::evaluate_function*"},
};
/* clang-format on */

enum call_order call_order_of(const char *name)
{
    for (size_t i = 0; i < COUNT(orders); i++)
        if (name_fits(name, orders[i].names))
            return orders[i].order;
    return ORDER_NONE;
}
