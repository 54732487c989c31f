/* captures.h - the runs of one directory. It has several if a process wrote to it again, or another job did. */
#ifndef CAPTURES_H
#define CAPTURES_H
#include "load/found.h"

struct capture {
    struct found_files files;
    int64_t world_size; /* as its files state it; or UNKNOWN */
    int64_t from_us;    /* when its first trace began, by the writer's clock; or UNKNOWN */
};

struct captures {
    struct capture *items; /* oldest first; at least one */
    size_t count;
};

/* Reads the start of each trace. Files with no events go with the newest. The arena owns the result. */
struct captures split_captures(const struct found_files *files, struct omissions *omissions, struct arena *arena);
#endif
