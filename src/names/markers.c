#include "names/markers.h"

#include "base/text.h"
#include "base/units.h"
#include "names/fits.h"

const char *step_title_in(const char *name, struct arena *arena)
{
    size_t length = strlen(name);

    while (length && strchr("0123456789", name[length - 1]))
        length--;
    while (length && strchr(" #-", name[length - 1]))
        length--;
    return length ? arena_text(arena, name, length) : "step";
}

int64_t step_number_in(const char *name, int64_t otherwise)
{
    const char *space = strrchr(name, ' ');
    int64_t number;

    return parse_integer(space ? space + 1 : name, &number) ? number : otherwise;
}

/* Newer versions put "[0] " before it. */
bool call_runs_program(const char *name)
{
    return ends_with(name, "GpuExecutable::ExecuteThunks");
}

const char *stream_short_name(const char *name)
{
    return starts_with(name, "Stream #") ? name + strlen("Stream ") : name;
}

bool event_marks_drop(const char *name)
{
    return equals(name, "Trace Buffers Dropped");
}

bool warning_tells_of_drop(const char *message)
{
    return name_fits(message, "(?i)*dropped*") || name_fits(message, "*too many*");
}
