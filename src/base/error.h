/* error.h - why something failed, for the front end to show. The message may hold text from a file. */
#ifndef ERROR_H
#define ERROR_H
#include <stdbool.h>

/* The values are exit statuses. */
enum error_kind { ERROR_NONE, ERROR_IO, ERROR_USAGE, ERROR_REGRESSION };

struct error {
    enum error_kind kind;
    char message[1024];
};

/* Both return false, for `return error_set(...)`. */
__attribute__((format(printf, 3, 4))) bool error_set(struct error *err, enum error_kind kind, const char *format, ...);
bool error_prefix(struct error *err, const char *subject);
#endif
