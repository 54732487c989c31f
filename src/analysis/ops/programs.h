/* programs.h - the compiled programs in scope, decoded. Of several with one name, on any host, one stands for all. */
#ifndef PROGRAMS_H
#define PROGRAMS_H
#include "analysis/trace/request.h"
#include "model/hlo.h"

struct scoped_program {
    const struct host *host;
    const struct program *program;
    const struct hlo_program *hlo;
};

struct scoped_programs {
    struct scoped_program *items;
    size_t count;
    const char *note; /* why there are none, or which one is damaged; else NULL */
};

struct scoped_programs programs_in_scope(struct request *request);
#endif
