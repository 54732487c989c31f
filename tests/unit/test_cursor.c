/* The wire cursor and the xplane reader against protobuf-c's decoding, on seeded random files. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/message.h"
#include "check.h"
#include "load/load.h"
#include "model/walk.h"
#include "proto/xplane.pb-c.h"

enum { NAMES = 6, LINES_A_PLANE = 3 };

struct bytes {
    VEC(uint8_t) data;
};

static void put_varint(struct bytes *out, uint64_t value)
{
    for (; value > 127; value >>= 7)
        vec_push(&out->data, (uint8_t)(value | 128));
    vec_push(&out->data, (uint8_t)value);
}

static void put_number(struct bytes *out, unsigned field, uint64_t value)
{
    put_varint(out, field << 3);
    put_varint(out, value);
}

static void put_raw(struct bytes *out, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        vec_push(&out->data, ((const uint8_t *)data)[i]);
}

static void put_bytes(struct bytes *out, unsigned field, const void *data, size_t size)
{
    put_varint(out, field << 3 | WIRE_BYTES);
    put_varint(out, size);
    put_raw(out, data, size);
}

static void put_message(struct bytes *out, unsigned field, struct bytes message)
{
    put_bytes(out, field, message.data.items, message.data.count);
    free(message.data.items);
}

static uint64_t any_length_number(void)
{
    uint64_t bits = random_bits();

    return bits >> random_below(64);
}

/* A field that a later version of the format might add. */
static void maybe_put_unknown(struct bytes *out)
{
    if (random_below(8))
        return;
    put_number(out, 900, any_length_number());
    put_varint(out, 901 << 3 | WIRE_FIXED32);
    put_raw(out, "abcd", 4);
    put_bytes(out, 902, "\xff\xff", 2);
}

/* Ids are sparse, and use all 64 bits. */
static uint64_t id_of(int64_t index)
{
    return (uint64_t)index * 0x3333333333333333U;
}

static struct bytes random_stat(void)
{
    unsigned kind = 1 + (unsigned)random_below(7);
    double real = (double)random_below(1000000) / 64;
    struct bytes stat = {0};

    if (kind == 2) {
        put_varint(&stat, TAG(2, FIXED64));
        put_raw(&stat, &real, sizeof real);
    } else if (kind == 5 || kind == 6) {
        put_bytes(&stat, kind, "some text \xe2\x82\xac", (size_t)random_below(14));
    } else if (kind > 1) {
        put_number(&stat, kind, kind == 7 ? id_of(random_below(NAMES)) : any_length_number());
    }
    maybe_put_unknown(&stat);
    put_number(&stat, 1, id_of(random_below(NAMES)));
    return stat;
}

/* Every event of a plane has a duration of its own, by which the test finds it again. */
static struct bytes random_line(int64_t id, int64_t events)
{
    struct bytes line = {0};

    put_number(&line, 1, (uint64_t)id);
    for (int64_t i = 0; i < events; i++) {
        struct bytes event = {0};

        put_number(&event, 3, (uint64_t)(i * LINES_A_PLANE + id));
        for (int64_t stats = random_below(4); stats > 0; stats--)
            put_message(&event, 4, random_stat());
        put_number(&event, 2, (uint64_t)((int64_t)(any_length_number() >> 10) - 1000));
        maybe_put_unknown(&event);
        put_number(&event, 1, id_of(random_below(NAMES)));
        put_message(&line, 4, event);
    }
    put_number(&line, 3, (uint64_t)random_below(1000000000));
    put_bytes(&line, 2, "thread", 6);
    return line;
}

static struct bytes random_space(int64_t most_events)
{
    struct bytes space = {0}, plane = {0};

    put_bytes(&plane, 2, "/host:CPU", 9);
    for (int64_t id = 0; id < LINES_A_PLANE; id++)
        put_message(&plane, 3, random_line(id, 1 + random_below(most_events)));
    for (unsigned map = 4; map <= 5; map++) {
        for (int64_t i = 0; i < NAMES; i++) {
            struct bytes entry = {0}, value = {0};
            char name[] = {map == 4 ? 'e' : 's', (char)('0' + i)};

            put_bytes(&value, 2, name, sizeof name);
            put_message(&entry, 2, value);
            put_number(&entry, 1, id_of(i));
            put_message(&plane, map, entry);
        }
    }
    put_message(&space, 1, plane);
    return space;
}

static struct run *load(const struct bytes *file, struct error *err)
{
    struct load_request request = {
        (const char *[]){DEMO_PATH}, 1, NULL, {"", "", ""}, file->data.items, file->data.count, .held = NULL};

    return run_load(&request, &(struct progress){0}, err);
}

static const char *name_of(char letter, int64_t id, struct arena *arena)
{
    return arena_printf(arena, "%c%" PRIu64, letter, (uint64_t)id / id_of(1));
}

static const char *value_text(const Xplane__Stat *stat, struct arena *arena)
{
    switch (stat->value_case) {
    case XPLANE__STAT__VALUE_REAL:
        return arena_printf(arena, "%.15g", stat->real);
    case XPLANE__STAT__VALUE_NATURAL:
        return arena_printf(arena, "%" PRIu64, stat->natural);
    case XPLANE__STAT__VALUE_INTEGER:
        return arena_printf(arena, "%" PRId64, stat->integer);
    case XPLANE__STAT__VALUE_TEXT:
        return stat->text;
    case XPLANE__STAT__VALUE_DATA:
        return arena_printf(arena, "(%zu bytes)", stat->data.len);
    case XPLANE__STAT__VALUE_REF:
        return name_of('s', (int64_t)stat->ref, arena);
    default:
        return "";
    }
}

static void check_event(const struct host *host, const struct walk_step *step, const Xplane__Plane *plane)
{
    const Xplane__Line *line = plane->lines[range_length(step->span) % LINES_A_PLANE];
    const Xplane__Event *event = line->events[range_length(step->span) / LINES_A_PLANE];
    struct arguments got;

    assert_true(host_event_arguments(host, step->track, step->ref, &got));
    assert_int_equal(step->span.from_ps, 1000 * line->timestamp_ns + event->offset_ps);
    assert_string_equal(track_label(step->track, step->ref)->name, name_of('e', event->metadata_id, &got.arena));
    assert_int_equal(got.list.count, event->n_stats);
    for (size_t i = 0; i < event->n_stats; i++) {
        assert_string_equal(got.list.items[i].name, name_of('s', event->stats[i]->metadata_id, &got.arena));
        assert_string_equal(got.list.items[i].value, value_text(event->stats[i], &got.arena));
    }
    arguments_free(&got);
}

static void random_files_read_as_protobuf_c_reads_them(void **state)
{
    for (int round = 0; round < 30; round++) {
        /* The large ones cross the stream's window several times. */
        struct bytes file = random_space(round % 10 ? 50 : 9000);
        struct arena arena = {0};
        const Xplane__Space *space =
            message_decode(&xplane__space__descriptor, file.data.items, file.data.count, &arena);
        struct run *run = load(&file, &(struct error){0});
        struct walk walk = {0};
        struct walk_step step;
        size_t missing = 0;

        assert_true(space && run);
        for (size_t i = 0; i < LINES_A_PLANE; i++) {
            missing += space->planes[0]->lines[i]->n_events;
            walk_add(&walk, &run->hosts.items[0]->tracks.items[i], ALL_TIME);
        }
        for (; walk_next(&walk, &step); missing--)
            check_event(run->hosts.items[0], &step, space->planes[0]);
        assert_int_equal(missing, 0);
        run_free(run);
        arena_free(&arena);
        free(file.data.items);
    }
}

/* The cursor skips fields of a wrong type, where protobuf-c gives up; so it may accept more, but never less. */
static void a_damaged_file_is_refused_only_if_protobuf_c_refuses_it(void **state)
{
    int refused = 0;

    for (int round = 0; round < 1500; round++) {
        struct bytes file = random_space(4);
        struct arena arena = {0};
        struct error err = {0};

        file.data.items[16 + random_below((int64_t)file.data.count - 16)] = (uint8_t)random_bits();
        struct run *run = load(&file, &err);
        if (!run) {
            assert_null(message_decode(&xplane__space__descriptor, file.data.items, file.data.count, &arena));
            assert_non_null(strstr(err.message, "not a"));
            refused++;
        }
        run_free(run);
        arena_free(&arena);
        free(file.data.items);
    }
    assert_in_range(refused, 200, 1400);
}

static void varints_of_every_length_stop_at_the_end(void **state)
{
    for (int round = 0; round < 5000; round++) {
        uint64_t wanted = any_length_number(), got = 0;
        struct bytes bytes = {0};

        put_varint(&bytes, wanted);
        size_t size = bytes.data.count;
        put_raw(&bytes, "\xff\x01\xff\xff\x00\xff\xff\xff", (size_t)random_below(9));
        struct wire whole = {bytes.data.items, bytes.data.items + bytes.data.count, false};
        struct wire cut = {bytes.data.items, bytes.data.items + size - 1, false};
        assert_true(wire_varint(&whole, &got));
        assert_int_equal(got, wanted);
        assert_ptr_equal(whole.at, bytes.data.items + size);
        assert_false(wire_varint(&cut, &got));
        put_raw(&bytes, (char[WIRE_SLACK]){0}, WIRE_SLACK);
        got = ~wanted;
        assert_ptr_equal(wire_long_varint(bytes.data.items, &got), bytes.data.items + size);
        assert_int_equal(got, wanted);
        free(bytes.data.items);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_files_read_as_protobuf_c_reads_them),
        cmocka_unit_test(a_damaged_file_is_refused_only_if_protobuf_c_refuses_it),
        cmocka_unit_test(varints_of_every_length_stop_at_the_end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
