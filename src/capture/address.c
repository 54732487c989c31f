#include "capture/address.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/units.h"

enum { HIGHEST_PORT = 65535, LONGEST_HOST = 200 };

static bool is_host(const char *host, const char *punctuation)
{
    for (const char *at = host; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(punctuation, *at))
            return false;
    return *host && *host != '.' && strlen(host) <= LONGEST_HOST;
}

static bool parse(const char *text, struct address *address, struct arena *arena)
{
    text += starts_with(text, "grpc://") ? strlen("grpc://") : 0;

    const char *colon = strrchr(text, ':'), *digits = colon ? colon + 1 : text;
    size_t brackets = colon && *text == '[' && colon[-1] == ']';
    const char *host = colon ? arena_text(arena, text + brackets, (size_t)(colon - text) - 2 * brackets) : "127.0.0.1";
    int64_t port;

    if (!isdigit((unsigned char)*digits) || !parse_integer(digits, &port) || port < 1 || port > HIGHEST_PORT ||
        !is_host(host, brackets ? ":.%-_" : ".-_"))
        return false;

    /* A server that saves the file itself puts _ for each colon. */
    char *stem = arena_printf(arena, "%s:%d", host, (int)port);

    for (char *at = stem; (at = strchr(at, ':'));)
        *at = '_';
    *address = (struct address){host, arena_printf(arena, "%d", (int)port),
                                arena_printf(arena, brackets ? "[%s]:%d" : "%s:%d", host, (int)port), stem};
    return true;
}

static bool is_listed(const struct addresses *addresses, const struct address *address)
{
    for (size_t i = 0; i < addresses->all.count; i++)
        if (equals(addresses->all.items[i].file_stem, address->file_stem))
            return true;
    return false;
}

bool addresses_add(struct addresses *addresses, const char *list, struct error *err)
{
    for (char *rest = arena_printf(&addresses->arena, "%s", list), *text; (text = strsep(&rest, ","));) {
        struct address address;

        if (!parse(text, &address, &addresses->arena))
            return error_set(err, ERROR_USAGE, "\"%.100s\" is no address; give HOST:PORT, or PORT for this machine",
                             *text ? text : list);
        if (!is_listed(addresses, &address))
            vec_push(&addresses->all, address);
    }
    return true;
}

void addresses_free(struct addresses *addresses)
{
    free(addresses->all.items);
    arena_free(&addresses->arena);
}
