/* How work is shared among threads. */
#include <sched.h>

#include "base/alloc.h"
#include "base/job.h"
#include "check.h"

static void threads_keep_to_the_affinity_mask(void **state)
{
    cpu_set_t allowed, one;

    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    assert_int_equal(parallel_threads(), MIN(CPU_COUNT(&allowed), 8));
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(parallel_threads(), 1);
    sched_setaffinity(0, sizeof allowed, &allowed);
}

struct baton {
    size_t buffers[RELAY_BUFFERS], filled, emptied, out_of_turn;
};

static bool fill_with_a_number(void *context, size_t buffer)
{
    struct baton *baton = context;

    baton->buffers[buffer] = baton->filled++;
    return baton->filled < 1000;
}

static void check_the_number(void *context, size_t buffer)
{
    struct baton *baton = context;

    baton->out_of_turn += baton->buffers[buffer] != baton->emptied++;
}

static void a_relay_hands_on_every_buffer_in_order(void **state)
{
    for (size_t threads = 1; threads <= 3; threads++) {
        struct baton baton = {0};

        parallel_set_threads(threads);
        parallel_relay(fill_with_a_number, check_the_number, &baton);
        assert_int_equal(baton.emptied, 1000);
        assert_int_equal(baton.out_of_turn, 0);
    }
}

enum { AHEAD = 5, LAST_TAKEN = 999 };

struct numbers {
    size_t buffers[AHEAD], taken, out_of_turn;
};

static void make_number(void *context, size_t i)
{
    ((struct numbers *)context)->buffers[i % AHEAD] = i;
}

static bool take_number(void *context, size_t i)
{
    struct numbers *numbers = context;

    numbers->out_of_turn += i != numbers->taken++ || numbers->buffers[i % AHEAD] != i;
    return i < LAST_TAKEN;
}

static void what_is_made_side_by_side_is_taken_in_order(void **state)
{
    for (size_t threads = 1; threads <= 7; threads += 3) {
        struct numbers numbers = {0};

        parallel_set_threads(threads);
        parallel_in_order(make_number, take_number, &numbers, AHEAD);
        assert_int_equal(numbers.taken, LAST_TAKEN + 1);
        assert_int_equal(numbers.out_of_turn, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_keep_to_the_affinity_mask),
        cmocka_unit_test(a_relay_hands_on_every_buffer_in_order),
        cmocka_unit_test(what_is_made_side_by_side_is_taken_in_order),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
