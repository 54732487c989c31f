/* Packed columns against the plain arrays that they were made of. */
#include <stdlib.h>

#include "base/packed.h"
#include "check.h"

enum { BLOCKS = 5, MOST_VALUES = BLOCKS * PACKED_BLOCK, STEPS = 20 };

struct sample {
    struct arena arena;
    struct packed_block blocks[BLOCKS];
    struct packed column;
    int64_t values[MOST_VALUES];
    uint32_t count;
};

static void pack(struct sample *sample, bool is_sorted)
{
    sample->column.blocks = sample->blocks;
    for (uint32_t first = 0; first < sample->count; first += PACKED_BLOCK)
        block_pack(&sample->blocks[first / PACKED_BLOCK], sample->values + first,
                   MIN(sample->count - first, PACKED_BLOCK), is_sorted, &sample->arena);
}

static uint32_t any_index(uint32_t first, uint32_t end)
{
    return first + (uint32_t)random_below((int64_t)(end - first) + 1);
}

/* Each sample is packed twice, so a block's old bytes are reused too. */
static void values_of_any_spread_come_back(void **state)
{
    struct sample sample = {0};

    for (int round = 0; round < 2000; round++) {
        int64_t unit = round % 3 ? 1000 : 1, least = random_below(1 << 30) * (round % 2 ? INT64_C(-1000003) : 1),
                read[PACKED_BLOCK], sum = 0;
        int64_t spread = MAX((INT64_C(1) << round % 62) / unit, 1);

        sample = (struct sample){sample.arena, .count = MOST_VALUES - (uint32_t)random_below(PACKED_BLOCK)};
        for (int again = 0; again < 2; again++) {
            for (uint32_t i = 0; i < sample.count; i++)
                sample.values[i] = least + (int64_t)(random_bits() % (uint64_t)spread) * unit;
            sample.values[random_below(MOST_VALUES - PACKED_BLOCK)] += round % 3 == 2 ? 1 + random_below(999) : 0;
            pack(&sample, false);
            for (uint32_t i = 0; i < sample.count; i++) {
                const struct packed_block *block = &sample.blocks[i / PACKED_BLOCK];

                assert_int_equal(packed_get(sample.column, i), sample.values[i]);
                assert_true(MIN(sample.values[i] - block->least, UINT32_MAX) <= block->spread);
            }
        }

        uint32_t first = any_index(PACKED_BLOCK, 2 * PACKED_BLOCK), end = any_index(first, 2 * PACKED_BLOCK);
        bool can_sum = round % 62 < 50; /* without overflow */

        packed_read(sample.column, first, end, read);
        for (uint32_t i = first; i < end; i++) {
            assert_int_equal(read[i - first], sample.values[i]);
            sum += can_sum ? sample.values[i] : 0;
        }
        if (can_sum)
            assert_int_equal(packed_sum(sample.column, first, end), sum);
    }
    arena_free(&sample.arena);
}

static void whole_thousands_take_less_room(void **state)
{
    struct sample sample = {.count = 2 * PACKED_BLOCK};

    for (int64_t i = 0; i < sample.count; i++)
        sample.values[i] = 7 + 1000 * i + (i == PACKED_BLOCK + 5);
    pack(&sample, true);
    assert_int_equal(sample.blocks[0].width, 1);
    assert_int_equal(sample.blocks[1].width, 3);
    arena_free(&sample.arena);
}

static uint32_t scan(const struct sample *sample, uint32_t low, uint32_t high, int64_t value)
{
    while (low < high && sample->values[low] < value)
        low++;
    return low;
}

static void searches_equal_a_scan(void **state)
{
    for (int round = 0; round < 2000; round++) {
        struct sample sample = {.count = any_index(1, MOST_VALUES)};
        uint32_t low = any_index(0, sample.count), high = any_index(low, sample.count), found[STEPS];
        int64_t from = random_below(200) - 100, step = 1 + random_below(round % 2 ? 3 : 60);

        /* Some runs of one value are longer than a block. */
        for (uint32_t i = 1; i < sample.count; i++)
            sample.values[i] = sample.values[i - 1] + (random_below(round % 5 ? 1 : 200) ? 0 : random_below(4));
        pack(&sample, true);
        packed_search_steps(sample.column, low, high, from, step, found, STEPS);
        for (int64_t i = 0; i < STEPS; i++) {
            assert_int_equal(found[i], scan(&sample, low, high, from + (i + 1) * step));
            assert_int_equal(packed_search(sample.column, low, high, from + (i + 1) * step), found[i]);
        }
        arena_free(&sample.arena);
    }
}

static void looking_for_values_equals_a_scan(void **state)
{
    static const bool is_even[] = {true, false, true, false};

    for (int round = 0; round < 2000; round++) {
        struct sample sample = {.count = MOST_VALUES};
        uint32_t first = any_index(0, sample.count), end = any_index(first, sample.count), set = first, odd = first;
        uint32_t word = 64 * (uint32_t)random_below(MOST_VALUES / 64), word_end = any_index(word, word + 64);
        uint64_t evens = 0;

        for (uint32_t i = 0; i < sample.count; i++)
            sample.values[i] = random_below(1 + round % 300) ? (round % 2 ? 2 : 0) : random_below(COUNT(is_even));
        pack(&sample, false);
        while (set < end && !sample.values[set])
            set++;
        while (odd < end && is_even[sample.values[odd]])
            odd++;
        for (uint32_t i = word; i < word_end; i++)
            evens |= (uint64_t)is_even[sample.values[i]] << (i - word);
        assert_int_equal(packed_next_set(sample.column, first, end), set);
        assert_int_equal(packed_next_kept(sample.column, first, end, is_even), odd);
        assert_int_equal(packed_look_up(sample.column, word, word_end, is_even), evens);
        arena_free(&sample.arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_of_any_spread_come_back),
        cmocka_unit_test(whole_thousands_take_less_room),
        cmocka_unit_test(searches_equal_a_scan),
        cmocka_unit_test(looking_for_values_equals_a_scan),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
