/* load_request.h - what to open, and how much of it. */
#ifndef LOAD_REQUEST_H
#define LOAD_REQUEST_H
#include "base/wire_out.h"
#include "model/host.h"

/* Stands among the paths for the profile that is built in. */
#define DEMO_PATH "--demo"

struct load_request {
    const char *const *paths;
    size_t path_count;
    const char *run_pattern;
    struct hints hints;
    const void *demo;
    size_t demo_size;

    /* With many hosts, all but the held ones are reduced by this as they are read. It may be NULL. */
    struct wire_out (*summarise)(const struct host *host, enum needs needs, const struct progress *progress);
    const char *held;
    const struct run *earlier;
    enum needs needs;
    bool copies;
    bool is_viewed; /* arguments are then read between two keys, which is no time to unpack a file again */
};
#endif
