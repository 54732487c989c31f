/* origin.h - who wrote a file of events and when, as far as its name and its first bytes say. */
#ifndef ORIGIN_H
#define ORIGIN_H
#include "load/found.h"

/* The processes of one job begin to trace closer together than this. */
enum { WIDEST_START_US = 60 * 1000000 };

/* What is not stated is UNKNOWN, or 0 for a hash. */
struct origin {
    int64_t rank, world_size;
    uint64_t process;         /* a hash of the machine's name and the process id */
    uint64_t trace;           /* a hash of the id that Kineto gives each capture */
    int64_t from_us, last_us; /* the times of the first events, by the writer's clock */
    int64_t until_us;         /* of a session of Nsight Systems, which began at from_us */
    bool is_kineto;
};

struct origin origin_of(const struct found_file *file);

/* The name of a file from tensorboard_trace_handler without its time, which is its worker's; else NULL. */
const char *worker_in_name(const char *path, struct arena *arena);
/* The name of one of SGLang's files for a stage without that stage; else NULL. */
const char *name_without_stage(const char *path, struct arena *arena);
#endif
