/* The pace of frames, on a link that is simulated in steps of a millisecond. */
#include "base/alloc.h"
#include "check.h"
#include "ui/term/pace.h"

enum { KEY_EVERY_MS = 33, HELD_MS = 3000, START_MS = 1000 };

struct link {
    int64_t delay, free_at, answers_at[4096];
    size_t sent, answered;
    int bytes_a_millisecond;
    struct pace pace;
};

static void send_frame(struct link *link, int64_t now, int bytes)
{
    pace_sent(&link->pace, now, bytes);
    link->free_at = MAX(link->free_at, now) + bytes / link->bytes_a_millisecond;
    link->answers_at[link->sent++] = link->free_at + 2 * link->delay;
}

/* Returns how long the screen goes on after the key's release. */
static int64_t hold_key(struct link *link, int64_t held_ms, int bytes)
{
    int64_t first_key = 5000, last_key = first_key + held_ms / KEY_EVERY_MS * KEY_EVERY_MS;
    bool stale = false;

    send_frame(link, START_MS, 0);
    send_frame(link, START_MS, 5000);
    for (int64_t now = START_MS; now < last_key + 10000; now++) {
        for (; link->answered < link->sent && link->answers_at[link->answered] <= now; link->answered++)
            pace_answered(&link->pace, now);
        stale |= now >= first_key && now <= last_key && (now - first_key) % KEY_EVERY_MS == 0;
        if (stale && !pace_delay(&link->pace, now)) {
            send_frame(link, now, bytes);
            stale = false;
        }
    }
    assert_false(stale);
    return link->free_at + link->delay - (last_key - link->delay);
}

static void the_screen_stops_within_a_round_trip_and_two_frames(void **state)
{
    for (int round = 0; round < 300; round++) {
        struct link link = {.delay = random_below(300), .bytes_a_millisecond = 10 + (int)random_below(200)};
        int bytes = 20 + (int)random_below(5000);
        int64_t frame_ms = bytes / link.bytes_a_millisecond + 16;

        assert_in_range(hold_key(&link, random_below(HELD_MS), bytes), 0, 2 * link.delay + 2 * frame_ms);
    }
}

static void small_frames_do_not_wait_for_a_long_round_trip(void **state)
{
    struct link link = {.delay = 150, .bytes_a_millisecond = 40};

    hold_key(&link, HELD_MS, 50);
    assert_int_equal(link.sent, 2 + HELD_MS / KEY_EVERY_MS + 1);
}

static void a_stalled_link_gets_no_more_and_a_mute_terminal_is_never_waited_for(void **state)
{
    struct pace pace = {0};

    for (int i = 0; i < 100; i++)
        pace_sent(&pace, START_MS, 1000);
    assert_int_equal(pace_delay(&pace, START_MS), 0);
    pace = (struct pace){.answers = true, .round_trip = 300};
    pace_sent(&pace, START_MS, 10);
    pace_sent(&pace, START_MS + 30, 10);
    assert_int_equal(pace_delay(&pace, START_MS + 60), 0);
    assert_int_equal(pace_delay(&pace, START_MS + 530), ANSWER_PATIENCE_MS - 500);
    assert_int_equal(pace_delay(&pace, START_MS + 30 + ANSWER_PATIENCE_MS), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_screen_stops_within_a_round_trip_and_two_frames),
        cmocka_unit_test(small_frames_do_not_wait_for_a_long_round_trip),
        cmocka_unit_test(a_stalled_link_gets_no_more_and_a_mute_terminal_is_never_waited_for),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
