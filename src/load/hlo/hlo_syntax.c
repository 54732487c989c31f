#include "load/hlo/hlo_syntax.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/limits.h"
#include "base/text.h"

void *room_for_one(struct arena *arena, void *items, size_t count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0;
    void *room = is_full ? arena_alloc(arena, MAX(2 * count, 1), size) : items;

    return is_full && count ? memcpy(room, items, count * size) : room;
}

void *blank_message(struct arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(arena, 1, type->sizeof_message);

    protobuf_c_message_init(type, message);
    return message;
}

bool skip_prefix(char **at, const char *prefix)
{
    bool is_there = starts_with(*at, prefix);

    *at += is_there ? strlen(prefix) : 0;
    return is_there;
}

/* Long lists have comments that count their members. */
static char *after_blanks(char *at)
{
    at += strspn(at, " \t");
    if (!skip_prefix(&at, "/*"))
        return at;
    at += strcspn(at, "/");
    return at + strspn(at, "/ ");
}

static char *end_at(char *start, char *end)
{
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return start;
}

char *cut_line(char **at)
{
    char *start = *at + strspn(*at, " \t"), *end = strchrnul(start, '\n');

    if (!**at)
        return NULL;
    *at = end + (*end != '\0');
    return end_at(start, end);
}

char *cut_value(char **at, char separator)
{
    char *start = after_blanks(*at), *end = start;
    bool is_in_string = false;

    if (!*start)
        return NULL;
    for (size_t depth = 0; *end && (*end != separator || depth || is_in_string); end++) {
        if (*end == '"')
            is_in_string = !is_in_string;
        else if (is_in_string)
            end += *end == '\\' && end[1];
        else if (*end == '(' || *end == '[' || *end == '{')
            depth++;
        else if (*end == ')' || *end == ']' || *end == '}')
            depth -= depth > 0;
    }
    *at = end + (*end != '\0');
    return end_at(start, end);
}

char *inside(char *value)
{
    size_t length = strlen(value);

    return length < 2 ? value + length : end_at(value + 1, value + length - 1);
}

/* Bytes that are not ASCII are written in octal. */
static char unescape(const char **at)
{
    static const char letters[] = "nrt", meanings[] = "\n\r\t";
    size_t digits = MIN(strspn(*at, "01234567"), 3);
    int code = 0;

    if (!digits) {
        char letter = *(*at)++;

        return (char)(strchr(letters, letter) ? meanings[strchr(letters, letter) - letters] : letter);
    }
    while (digits--)
        code = 8 * code + *(*at)++ - '0';
    return (char)code;
}

char *unquoted(const char *value, struct arena *arena)
{
    char *copy = arena_text(arena, value, strlen(value)), *out = copy;

    if (*value != '"')
        return copy;
    for (const char *at = value + 1; *at && *at != '"';) {
        char next = *at++;

        *out++ = (char)(next == '\\' && *at ? unescape(&at) : next);
    }
    *out = '\0';
    return copy;
}

bool next_number(char **at, int64_t *number)
{
    char *digit = *at + strcspn(*at, "0123456789");

    if (!*digit)
        return false;
    *number = strtoll(digit - (digit > *at && digit[-1] == '-'), at, 10);
    return true;
}

size_t all_numbers(char *text, int64_t **numbers, struct arena *arena)
{
    size_t count = 0;

    for (int64_t number; next_number(&text, &number); (*numbers)[count++] = number)
        *numbers = room_for_one(arena, *numbers, count, sizeof number);
    return count;
}

/* Such as "1,0:T(8,128)(2,1)E(4)S(1)". A letter holds for all the parentheses after it. */
static Hlo__Layout *parse_layout(char *text, struct arena *arena)
{
    Hlo__Layout *layout = message_new(arena, layout);
    const char *letters = "";

    layout->n_minor_to_major = all_numbers(strsep(&text, ":"), &layout->minor_to_major, arena);
    for (char *numbers; (numbers = strsep(&text, ")")) && strchr(numbers, '(');) {
        const char *own = strsep(&numbers, "(");

        letters = *own ? own : letters;
        if (equals(letters, "T")) {
            Hlo__Tile *tile = message_new(arena, tile);

            tile->n_dimensions = all_numbers(numbers, &tile->dimensions, arena);
            message_push(arena, layout, tiles, tile);
        } else if (equals(letters, "E")) {
            next_number(&numbers, &layout->element_size_in_bits);
        } else if (equals(letters, "S")) {
            next_number(&numbers, &layout->memory_space);
        }
    }
    return layout;
}

static bool parse_array(char **at, Hlo__Shape *shape, struct arena *arena)
{
    char *type = *at, *sizes = type + strspn(type, "abcdefghijklmnopqrstuvwxyz0123456789");
    char *end = *sizes == '[' ? strchr(sizes, ']') : NULL;

    if (!end)
        return false;
    *sizes++ = *end++ = '\0';
    shape->element_type = element_type_named(type);
    for (char *size; (size = cut_value(&sizes, ','));) {
        message_push(arena, shape, is_dynamic_dimension, skip_prefix(&size, "<=") || *size == '?');
        message_push(arena, shape, dimensions, strtoll(size, NULL, 10));
    }
    if (skip_prefix(&end, "{")) {
        char *layout = cut_value(&end, '}');

        shape->layout = layout ? parse_layout(layout, arena) : NULL;
    }
    *at = end;
    return true;
}

static Hlo__Shape *parse_nested_shape(char **at, size_t depth, struct arena *arena)
{
    Hlo__Shape *shape = message_new(arena, shape);

    *at = after_blanks(*at);
    shape->element_type = skip_prefix(at, "b(") ? TYPE_BUFFER : TYPE_TUPLE;
    if (shape->element_type == TYPE_TUPLE && !skip_prefix(at, "("))
        return parse_array(at, shape, arena) ? shape : NULL;
    while (!skip_prefix(at, ")")) {
        Hlo__Shape *member = depth < limit_of(LIMIT_NESTING) ? parse_nested_shape(at, depth + 1, arena) : NULL;

        if (!member)
            return NULL;
        message_push(arena, shape, tuple_shapes, member);
        skip_prefix(at, ",");
    }
    return shape;
}

Hlo__Shape *parse_shape(char **at, struct arena *arena)
{
    return parse_nested_shape(at, 0, arena);
}
