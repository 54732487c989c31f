/* address.h - where a job's profiler server listens. */
#ifndef ADDRESS_H
#define ADDRESS_H
#include "base/arena.h"
#include "base/error.h"

struct address {
    const char *host, *port;
    const char *text;      /* "HOST:PORT", for people and for HTTP */
    const char *file_stem; /* the same, safe as a file's name */
};

struct addresses {
    VEC(struct address) all;
    struct arena arena;
};

/* Adds "PORT", "HOST:PORT" or "[IPV6]:PORT", or several with commas between. Each may start with "grpc://". One that is
 * there already is passed over. */
bool addresses_add(struct addresses *addresses, const char *list, struct error *err);
void addresses_free(struct addresses *addresses);
#endif
