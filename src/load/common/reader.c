#include "load/common/reader.h"

#include <strings.h>

#include "base/text.h"

size_t suffix_length(const char *path, const char *suffixes)
{
    const char *name = base_name(path);
    size_t length = length_less_compression(name), longest = 0;

    for (const char *at = suffixes; at && *at; at += strspn(at, " ")) {
        size_t own = strcspn(at, " ");

        if (own <= length && strncasecmp(name + length - own, at, own) == 0 &&
            (own == length || name[length - own - 1] == '.'))
            longest = MAX(longest, own);
        at += own;
    }
    return longest;
}

bool head_is_text(const struct head *head)
{
    for (size_t i = 0; i < head->size; i++)
        if ((uint8_t)head->bytes[i] < ' ' && !(head->bytes[i] && strchr("\t\r\n", head->bytes[i])))
            return false;
    return true;
}

/* A protobuf may start with a newline and a brace too, but then no key or value follows. */
bool head_is_json(const struct head *head)
{
    const char *first = head->bytes + (starts_with(head->bytes, "\xef\xbb\xbf") ? 3 : 0);

    first += strspn(first, " \t\r\n");

    const char *second = first + (*first != '\0');

    second += strspn(second, " \t\r\n");
    return *first && strchr("{[", *first) &&
           (second == head->bytes + head->size || (*second && strchr(*first == '{' ? "\"}" : "{]", *second))) &&
           (*head->bytes != '\n' || head_is_text(head));
}

uint64_t head_first_field(const struct head *head, struct wire *inside)
{
    struct wire_field field;

    *inside = (struct wire){(const uint8_t *)head->bytes, (const uint8_t *)head->bytes + head->size, false};
    if (!wire_header(inside, &field) || (field.tag & 7) != WIRE_BYTES)
        return 0;
    inside->end = inside->at + MIN(field.value, (uint64_t)(inside->end - inside->at));
    return field.tag;
}

struct host *reading_add_host(struct reading *in)
{
    struct host *host = host_new(in->host->path);

    host->name = host_text(host, in->host->name);
    host->hints = in->host->hints;
    host->needs = in->host->needs;
    host->is_copied = in->host->is_copied;
    source_share(&host->source, in->source, &(struct error){0});
    vec_push(&in->further, host);
    return host;
}
