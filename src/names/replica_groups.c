#include "names/replica_groups.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"

enum { MOST_AXES = 16 };

struct axes {
    int64_t of[MOST_AXES];
    size_t count;
};

/* The numbers after an opening bracket. */
static struct axes read_axes(const char *bracket)
{
    struct axes axes = {0};

    for (char *end; bracket && axes.count < MOST_AXES && isdigit((unsigned char)bracket[1]);
         bracket = *end == ',' ? end : NULL)
        axes.of[axes.count++] = strtoll(bracket + 1, &end, 10);
    return axes;
}

/* In a list that runs up to a closing bracket: the place of the id, or UNKNOWN. */
static int64_t place_in_list(const char *bracket, int64_t id)
{
    char *end;

    for (int64_t place = 0; isdigit((unsigned char)bracket[1]); place++, bracket = end) {
        if (strtoll(bracket + 1, &end, 10) == id)
            return place;
        if (*end != ',')
            break;
    }
    return UNKNOWN;
}

/* "[2,2]T(1,0)": the ids 0, 1, ... are shaped as the dimensions, transposed, and read off in order. */
static int64_t place_in_iota(const char *bracket, int64_t id)
{
    const char *close = strchr(bracket, ']');
    struct axes dimensions = read_axes(bracket), place = {0};
    struct axes order = read_axes(close && starts_with(close, "]T(") ? close + strlen("]T") : NULL);
    int64_t position = 0;

    for (size_t i = dimensions.count; i-- > 0 && dimensions.of[i] > 0;) {
        place.of[i] = id % dimensions.of[i];
        id /= dimensions.of[i];
    }
    for (size_t i = 0; i < dimensions.count; i++) {
        size_t axis = i < order.count ? (size_t)order.of[i] % MOST_AXES : i;

        position = add_capped(multiply_capped(position, dimensions.of[axis]), place.of[axis]);
    }
    return dimensions.count && !id ? position : UNKNOWN;
}

/* A group's places in the mesh differ only in these digits: place / stride % size. */
struct mesh {
    int64_t devices; /* 0 if the text is no mesh */
    struct axes strides, sizes;
};

/* Takes "'x'" or "'x':(2)4", which is the middle of the axis seen as [2, 4, the rest]. */
static bool add_mesh_axis(struct mesh *mesh, const char *text, const char *axis)
{
    size_t length = strcspn(axis, ":,}");
    int64_t stride = 0, size = 0;
    char *end;

    for (const char *at = text + strlen("mesh"), *sign; strchr("[,", *at) && (sign = strchr(at, '=')); at = end) {
        int64_t axis_size = strtoll(sign + 1, &end, 10);

        if (axis_size <= 0)
            return false;
        stride = multiply_capped(stride, axis_size);
        if ((size_t)(sign - at - 1) == length && !memcmp(at + 1, axis, length))
            stride = 1, size = axis_size;
    }
    if (starts_with(axis + length, ":(")) {
        int64_t before = strtoll(axis + length + strlen(":("), &end, 10);
        int64_t part = *end == ')' ? strtoll(end + 1, NULL, 10) : 0;

        stride = before > 0 && part > 0 ? multiply_capped(stride, size / before / part) : 0;
        size = part;
    }
    if (stride <= 0 || mesh->sizes.count == MOST_AXES)
        return false;
    mesh->strides.of[mesh->strides.count++] = stride;
    mesh->sizes.of[mesh->sizes.count++] = size;
    return true;
}

static struct mesh read_mesh(const char *text)
{
    struct mesh mesh = {.devices = 1};
    const char *close = strchr(text, ']'), *axis = close ? strchr(close, '{') : NULL;

    if (!axis || !strchr(axis, '}'))
        return (struct mesh){0};
    for (const char *at = text; at < close; at++)
        if (*at == '=')
            mesh.devices = multiply_capped(mesh.devices, CLAMP(strtoll(at + 1, NULL, 10), 0, INT32_MAX));
    for (; *axis != '}' && axis[1] != '}'; axis += 1 + strcspn(axis + 1, ",}"))
        if (!add_mesh_axis(&mesh, text, axis + 1))
            return (struct mesh){0};
    return mesh;
}

static int64_t group_in_mesh(const char *text, int64_t id)
{
    struct mesh mesh = read_mesh(text);
    const char *ids = strstr(text, "device_ids=(");
    int64_t place = id, first;

    if (ids) {
        ids += strlen("device_ids=");
        place = ids[1] == '[' ? place_in_iota(ids + 1, id) : place_in_list(ids, id);
    }
    if (place == UNKNOWN || place >= mesh.devices)
        return UNKNOWN;
    first = place;
    for (size_t i = 0; i < mesh.sizes.count; i++)
        first -= first / mesh.strides.of[i] % mesh.sizes.of[i] * mesh.strides.of[i];
    return first;
}

static struct replica_groups mesh_groups(const char *start, struct arena *arena)
{
    const char *text = arena_text(arena, start, strcspn(start, "}") + (strchr(start, '}') != NULL));
    struct mesh mesh = read_mesh(text);
    int64_t size = 1;

    if (!mesh.devices)
        return (struct replica_groups){text, UNKNOWN, .size = UNKNOWN};
    for (size_t i = 0; i < mesh.sizes.count; i++)
        size = multiply_capped(size, mesh.sizes.of[i]);

    const char *axes = strrchr(text, '{') + 1;

    return (struct replica_groups){text, mesh.devices / size, size, .axes = arena_text(arena, axes, strlen(axes) - 1)};
}

static struct replica_groups read_groups(const char *start, struct arena *arena)
{
    size_t length = strcspn(start, " ");
    struct axes shape = read_axes(*start ? start : NULL);

    length -= length && start[length - 1] == ',';
    /* It was shortened for display. */
    if (memmem(start, length, "...", strlen("...")))
        return (struct replica_groups){NULL, UNKNOWN, .size = UNKNOWN};
    if (starts_with(start, "mesh["))
        return mesh_groups(start, arena);
    if (*start == '[' && shape.count == 2)
        return (struct replica_groups){arena_text(arena, start, length), shape.of[0], .size = shape.of[1]};
    if (!starts_with(start, "{{"))
        return (struct replica_groups){NULL, !*start || *start == '{' ? 1 : UNKNOWN, .size = UNKNOWN};

    struct replica_groups groups = {arena_text(arena, start, length), 0, .size = 1};

    for (const char *at = groups.text + 1; *at; at++) {
        groups.count += *at == '{';
        groups.size += *at == ',' && groups.count == 1 && at[-1] != '}';
    }
    return groups;
}

static const char *value_of(const char *expression, const char *key)
{
    const char *start = strstr(expression, key);

    return start ? start + strlen(key) : "";
}

struct replica_groups replica_groups_of(const char *expression, struct arena *arena)
{
    const char *pairs = value_of(expression, "source_target_pairs=");
    struct replica_groups groups = read_groups(*pairs ? pairs : value_of(expression, "replica_groups="), arena);

    groups.are_pairs = *pairs && groups.text;
    groups.size = groups.are_pairs ? UNKNOWN : groups.size;
    if (strstr(expression, "channel_id="))
        groups.ids = strstr(expression, "use_global_device_ids=true") ? IDS_OF_DEVICES : IDS_OF_WHOLE_REPLICAS;
    return groups;
}

/* Only two that swap are a meeting. In a ring each device waits for others than its neighbour does. */
static int64_t group_in_pairs(const char *text, int64_t id)
{
    int64_t source = UNKNOWN, target = UNKNOWN;

    for (const char *at = text; (at = strchr(at + 1, '{'));) {
        struct axes pair = read_axes(at);

        source = pair.count == 2 && pair.of[1] == id ? pair.of[0] : source;
        target = pair.count == 2 && pair.of[0] == id ? pair.of[1] : target;
    }
    return source == target && source != UNKNOWN ? MIN(id, source) : UNKNOWN;
}

int64_t replica_group_with(const struct replica_groups *groups, int64_t id)
{
    if (groups->count == 1 && !groups->are_pairs)
        return 0;
    if (id < 0 || groups->count == UNKNOWN)
        return UNKNOWN;
    if (groups->are_pairs)
        return group_in_pairs(groups->text, id);
    if (groups->axes)
        return group_in_mesh(groups->text, id);
    if (*groups->text == '[') {
        const char *arrow = strstr(groups->text, "<=[");
        int64_t place = arrow ? place_in_iota(arrow + strlen("<="), id) : UNKNOWN;

        return place != UNKNOWN && groups->size > 0 ? place / groups->size : UNKNOWN;
    }

    const char *at = groups->text;

    for (int64_t group = 0; (at = strchr(at + 1, '{')); group++)
        if (place_in_list(at, id) != UNKNOWN)
            return group;
    return UNKNOWN;
}
