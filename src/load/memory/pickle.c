/* The opcodes are described in CPython's Lib/pickletools.py. */
#include "load/memory/pickle.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/limits.h"
#include "base/wire.h"

enum kind { KIND_INTEGER = 1, KIND_TEXT, KIND_LIST, KIND_DICT };
enum { KIND_BITS = 3, MOST_KEYS = 32, LONGEST_HEADER = 9, LONGEST_TEXT = 4096 };

/* clang-format off */
enum opcode {
    MARK = '(', EMPTY_TUPLE = ')', STOP = '.', BINBYTES = 'B', SHORT_BINBYTES = 'C', BINFLOAT = 'G', BININT = 'J',
    BININT1 = 'K', BININT2 = 'M', PYTHON_NONE = 'N', BINUNICODE = 'X', EMPTY_LIST = ']', APPEND = 'a', APPENDS = 'e',
    BINGET = 'h', LONG_BINGET = 'j', BINPUT = 'q', LONG_BINPUT = 'r', SETITEM = 's', TUPLE = 't', SETITEMS = 'u',
    EMPTY_DICT = '}', PROTO = 0x80, TUPLE1 = 0x85, TUPLE2, TUPLE3, NEWTRUE, NEWFALSE, LONG1, LONG4, SHORT_BINUNICODE,
    BINUNICODE8, MEMOIZE = 0x94, FRAME,
};

/* The bytes of the number that follows an opcode. */
static const uint8_t argument_sizes[256] = {
    [PROTO] = 1, [BININT1] = 1, [BINGET] = 1, [BINPUT] = 1, [LONG1] = 1, [SHORT_BINUNICODE] = 1, [SHORT_BINBYTES] = 1,
    [BININT2] = 2,
    [BININT] = 4, [LONG_BINGET] = 4, [LONG_BINPUT] = 4, [LONG4] = 4, [BINUNICODE] = 4, [BINBYTES] = 4,
    [FRAME] = 8, [BINFLOAT] = 8, [BINUNICODE8] = 8,
};
/* clang-format on */

/* GLOBAL, INST, OBJ, REDUCE, BUILD, the PERSIDs, NEWOBJ, the EXTs, NEWOBJ_EX and STACK_GLOBAL. */
static const char calling_opcodes[] = "cioRbPQ\x81\x82\x83\x84\x92\x93";

/* A dict's first item is the index of its sequence of keys, which records of one sort share. */
struct pickle_container {
    pickled *items;
    uint32_t count, capacity; /* with no capacity, the items are shared */
};

struct machine {
    struct pickle *pickle;
    struct stream stream;
    VEC(pickled) stack, memo;
    VEC(size_t) marks;
};

static pickled value_of(enum kind kind, uint64_t content)
{
    return content << KIND_BITS | kind;
}

static bool is_a(pickled value, enum kind kind)
{
    return (value & ((1 << KIND_BITS) - 1)) == kind;
}

static struct pickle_container *container_of(const struct pickle *pickle, pickled value)
{
    return &pickle->containers.items[value >> KIND_BITS];
}

static pickled new_container(struct pickle *pickle, enum kind kind)
{
    vec_push(&pickle->containers, (struct pickle_container){0});
    return value_of(kind, pickle->containers.count - 1);
}

static const pickled *sequence_at(const struct pickle *pickle, uint64_t index)
{
    return (const void *)pickle->sequences.all.items[index].bytes;
}

static bool extend_list(struct pickle *pickle, pickled value, const pickled *items, size_t count)
{
    if (!is_a(value, KIND_LIST) || container_of(pickle, value)->count + count > INT32_MAX)
        return false;

    struct pickle_container *list = container_of(pickle, value);

    if (!count)
        return true;
    /* Most of a snapshot is the same few stacks, listed again and again. */
    if (!list->count) {
        list->items = (pickled *)sequence_at(pickle, intern_add(&pickle->sequences, items, count * sizeof *items));
    } else {
        if (list->count + count > list->capacity) {
            list->capacity = 2 * (list->count + (uint32_t)count);
            list->items =
                memcpy(arena_new(&pickle->arena, pickled, list->capacity), list->items, list->count * sizeof *items);
        }
        memcpy(list->items + list->count, items, count * sizeof *items);
    }
    list->count += (uint32_t)count;
    return true;
}

static bool extend_dict(struct pickle *pickle, pickled value, const pickled *pairs, size_t count)
{
    if (!is_a(value, KIND_DICT) || count % 2)
        return false;

    struct pickle_container *dict = container_of(pickle, value);
    pickled keys[MOST_KEYS], items[1 + MOST_KEYS];
    size_t total = 0;

    for (; total < dict->count; total++) {
        keys[total] = sequence_at(pickle, dict->items[0])[total];
        items[1 + total] = dict->items[1 + total];
    }
    for (size_t i = 0; i < count && total < MOST_KEYS; i += 2) {
        if (is_a(pairs[i], KIND_TEXT) && pairs[i] >> KIND_BITS < pickle->word_count) {
            keys[total] = pairs[i];
            items[++total] = pairs[i + 1];
        }
    }
    if (total == dict->count)
        return true;
    items[0] = intern_add(&pickle->sequences, keys, total * sizeof *keys);
    dict->items = memcpy(arena_new(&pickle->arena, pickled, 1 + total), items, (1 + total) * sizeof *items);
    dict->count = (uint32_t)total;
    return true;
}

/* Moves so many values from the top of the stack into a container. */
static bool collect(struct machine *in, enum opcode opcode, size_t count)
{
    bool fills = opcode == APPEND || opcode == APPENDS || opcode == SETITEM || opcode == SETITEMS;

    if (count > in->stack.count || (fills && count == in->stack.count))
        return false;
    in->stack.count -= count;

    const pickled *items = count ? &in->stack.items[in->stack.count] : NULL;
    pickled into = fills ? *vec_last(&in->stack) : new_container(in->pickle, KIND_LIST);
    bool ok = (opcode == SETITEM || opcode == SETITEMS ? extend_dict : extend_list)(in->pickle, into, items, count);

    if (!fills)
        vec_push(&in->stack, into);
    return ok;
}

/* A pickler numbers what it remembers from 0 up. */
static bool remember(struct machine *in, uint64_t index)
{
    if (!in->stack.count || index > in->memo.count)
        return false;
    vec_reserve(&in->memo, 1);
    in->memo.items[index] = *vec_last(&in->stack);
    in->memo.count += index == in->memo.count;
    return true;
}

static pickled long_integer(const uint8_t *bytes, uint64_t size)
{
    uint64_t bits = size && bytes[size - 1] & 0x80 ? UINT64_MAX : 0;

    for (size_t i = MIN(size, 8); i-- > 0;)
        bits = bits << 8 | bytes[i];
    return size <= 8 && pickle_integer(value_of(KIND_INTEGER, bits)) == (int64_t)bits ? value_of(KIND_INTEGER, bits)
                                                                                      : PICKLED_OTHER;
}

/* The value whose bytes follow its size. */
static bool push_sized(struct machine *in, enum opcode opcode, uint64_t size)
{
    struct stream *stream = &in->stream;

    stream->overran = size > stream->end - stream->at;

    size_t kept = MIN(size, LONGEST_TEXT);
    const uint8_t *bytes = stream->overran ? NULL : stream_view(stream, (struct extent){stream->at, kept});

    if (!bytes)
        return false;
    stream->at += size;
    if (opcode == LONG1 || opcode == LONG4)
        vec_push(&in->stack, long_integer(bytes, kept));
    else if (opcode == BINBYTES || opcode == SHORT_BINBYTES)
        vec_push(&in->stack, PICKLED_OTHER);
    else
        vec_push(&in->stack, value_of(KIND_TEXT, intern_add(&in->pickle->texts, bytes, kept)));
    return true;
}

static bool push(struct machine *in, pickled value)
{
    vec_push(&in->stack, value);
    return true;
}

static bool execute(struct machine *in, enum opcode opcode, uint64_t argument)
{
    switch (opcode) {
    case PROTO:
    case FRAME:
        return true;
    case BINGET:
    case LONG_BINGET:
        return argument < in->memo.count && push(in, in->memo.items[argument]);
    case MEMOIZE:
        return remember(in, in->memo.count);
    case BINPUT:
    case LONG_BINPUT:
        return remember(in, argument);
    case BININT:
        return push(in, value_of(KIND_INTEGER, (uint64_t)(int32_t)argument));
    case BININT1:
    case BININT2:
        return push(in, value_of(KIND_INTEGER, argument));
    case NEWTRUE:
    case NEWFALSE:
        return push(in, value_of(KIND_INTEGER, opcode == NEWTRUE));
    case PYTHON_NONE:
    case BINFLOAT:
        return push(in, PICKLED_OTHER);
    case LONG1:
    case LONG4:
    case SHORT_BINUNICODE:
    case BINUNICODE:
    case BINUNICODE8:
    case SHORT_BINBYTES:
    case BINBYTES:
        return push_sized(in, opcode, argument);
    case EMPTY_LIST:
    case EMPTY_TUPLE:
        return push(in, new_container(in->pickle, KIND_LIST));
    case EMPTY_DICT:
        return push(in, new_container(in->pickle, KIND_DICT));
    case MARK:
        vec_push(&in->marks, in->stack.count);
        return in->marks.count <= limit_of(LIMIT_NESTING);
    case APPENDS:
    case SETITEMS:
    case TUPLE:
        return in->marks.count && collect(in, opcode, in->stack.count - in->marks.items[--in->marks.count]);
    case APPEND:
    case TUPLE1:
        return collect(in, opcode, 1);
    case SETITEM:
    case TUPLE2:
        return collect(in, opcode, 2);
    case TUPLE3:
        return collect(in, opcode, 3);
    default:
        return false;
    }
}

/* Three opcodes in four are these, in long rows. Stops at any other, and before the window ends. */
static const uint8_t *push_remembered(struct machine *in, const uint8_t *at, const uint8_t *end)
{
    for (size_t count = in->stack.count; end - at > LONGEST_HEADER && count < in->stack.capacity; count++) {
        bool is_long = *at == LONG_BINGET;
        uint64_t index = wire_word(at + 1) & (is_long ? UINT32_MAX : UINT8_MAX);

        if ((!is_long && *at != BINGET) || index >= in->memo.count)
            break;
        in->stack.items[count] = in->memo.items[index];
        in->stack.count = count + 1;
        at += is_long ? 5 : 2;
    }
    return at;
}

static bool explain(const struct machine *in, uint8_t opcode, struct error *err)
{
    if (in->stream.bad)
        return error_set(err, ERROR_IO, "cannot be read");
    if (in->stream.overran)
        return error_set(err, ERROR_IO,
                         "a pickle that is cut off: its job died as it wrote, or its copy is incomplete");
    if (in->marks.count > limit_of(LIMIT_NESTING))
        return limit_refuse(LIMIT_NESTING, err);
    if (opcode && strchr(calling_opcodes, opcode))
        return error_set(err, ERROR_IO,
                         "a pickle with more than data in it: at byte %" PRIu64
                         " it would import or call something, which xpview never does",
                         in->stream.field_start);
    return error_set(err, ERROR_IO, "a pickle that is damaged or holds more than plain data, at byte %" PRIu64,
                     in->stream.field_start);
}

static bool run(struct machine *in, struct progress *progress, struct error *err)
{
    struct stream *stream = &in->stream;

    for (uint64_t reported = 0; !is_cancelled(progress);) {
        const uint8_t *start =
            stream_view(stream, (struct extent){stream->at, MIN(stream->end - stream->at, LONGEST_HEADER)});

        if (!start)
            return explain(in, 0, err);

        const uint8_t *end = stream->window + stream->held.size, *at = push_remembered(in, start, end);
        size_t size = argument_sizes[*at];

        stream->field_start = stream->at + (uint64_t)(at - start);
        stream->at = stream->field_start + 1 + size;
        stream->overran = stream->at > stream->end;

        uint8_t opcode = *at;
        uint64_t argument = size ? wire_word(at + 1) & UINT64_MAX >> (64 - 8 * size) : 0;

        if (!stream->overran && at + 1 + size > end) {
            stream->at = stream->field_start;
            continue;
        }
        if (opcode == STOP && in->stack.count) {
            in->pickle->top = *vec_last(&in->stack);
            in->pickle->size = stream->at;
            return true;
        }
        if (stream->overran || !execute(in, opcode, argument))
            return explain(in, opcode, err);
        if (stream->held.offset > reported) {
            progress->done += stream->held.offset - reported;
            reported = stream->held.offset;
        }
    }
    return error_set(err, ERROR_IO, "cancelled");
}

bool pickle_read(struct pickle *pickle, const struct source *source, struct progress *progress, struct error *err)
{
    struct machine in = {pickle, .stream = stream_open(source, (struct extent){0, source->size})};

    pickle->word_count = pickle->texts.all.count;

    bool ok = run(&in, progress, err);

    stream_close(&in.stream);
    free(in.stack.items);
    free(in.memo.items);
    free(in.marks.items);
    return ok;
}

void pickle_free(struct pickle *pickle)
{
    free(pickle->containers.items);
    intern_free(&pickle->texts);
    intern_free(&pickle->sequences);
    arena_free(&pickle->arena);
}

pickled pickle_word(struct pickle *pickle, const char *text)
{
    return value_of(KIND_TEXT, intern_add(&pickle->texts, text, strlen(text)));
}

pickled pickle_get(const struct pickle *pickle, pickled dict, pickled key)
{
    const struct pickle_container *record = is_a(dict, KIND_DICT) ? container_of(pickle, dict) : NULL;

    if (!record || !record->count)
        return PICKLED_OTHER;

    const pickled *keys = sequence_at(pickle, record->items[0]);

    for (size_t i = 0; i < record->count; i++)
        if (keys[i] == key)
            return record->items[1 + i];
    return PICKLED_OTHER;
}

struct pickled_list pickle_list(const struct pickle *pickle, pickled value)
{
    if (!is_a(value, KIND_LIST))
        return (struct pickled_list){0};
    return (struct pickled_list){container_of(pickle, value)->items, container_of(pickle, value)->count};
}

const char *pickle_text(const struct pickle *pickle, pickled value)
{
    return is_a(value, KIND_TEXT) ? pickle->texts.all.items[value >> KIND_BITS].bytes : "";
}

int64_t pickle_integer(pickled value)
{
    return is_a(value, KIND_INTEGER) ? (int64_t)value >> KIND_BITS : UNKNOWN;
}
