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

struct replica_groups replica_groups_of(const char *expression, struct arena *arena)
{
    const char *start = strstr(expression, "replica_groups=");
    struct replica_groups groups = {NULL, 1, UNKNOWN};

    start = start ? start + strlen("replica_groups=") : "";

    size_t length = strcspn(start, " ");
    struct axes shape = read_axes(*start ? start : NULL);

    length -= length && start[length - 1] == ',';
    if (*start == '[' && shape.count == 2)
        return (struct replica_groups){arena_text(arena, start, length), shape.of[0], shape.of[1]};
    if (!starts_with(start, "{{"))
        return groups;
    groups = (struct replica_groups){arena_text(arena, start, length), 0, 1};
    for (const char *at = groups.text + 1; *at; at++) {
        groups.count += *at == '{';
        groups.size += *at == ',' && groups.count == 1 && at[-1] != '}';
    }
    return groups;
}

/* The ids 0, 1, ... are shaped as the dimensions, transposed, and read off a group at a time. */
static int64_t group_in_iota(const struct replica_groups *groups, int64_t id)
{
    const char *arrow = strstr(groups->text, "<=[");
    struct axes dimensions = read_axes(arrow ? arrow + 2 : NULL), order = read_axes(strchr(groups->text, '(')),
                place = {0};
    int64_t position = 0;

    for (size_t i = dimensions.count; i-- > 0 && dimensions.of[i] > 0;) {
        place.of[i] = id % dimensions.of[i];
        id /= dimensions.of[i];
    }
    for (size_t i = 0; i < dimensions.count; i++) {
        size_t axis = i < order.count ? (size_t)order.of[i] % MOST_AXES : i;

        position = add_capped(multiply_capped(position, dimensions.of[axis]), place.of[axis]);
    }
    return dimensions.count && !id && groups->size > 0 ? position / groups->size : UNKNOWN;
}

int64_t replica_group_with(const struct replica_groups *groups, int64_t id)
{
    int64_t group = -1;

    if (groups->count == 1 || id < 0)
        return groups->count == 1 ? 0 : UNKNOWN;
    if (*groups->text == '[')
        return group_in_iota(groups, id);
    for (const char *at = groups->text + 1; *at; at++) {
        group += *at == '{';
        if (strchr("{,", *at) && isdigit((unsigned char)at[1]) && strtoll(at + 1, NULL, 10) == id)
            return group;
    }
    return UNKNOWN;
}
