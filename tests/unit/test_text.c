/* Text, units, patterns and keys. */
#include <stdlib.h>

#include "base/text.h"
#include "base/units.h"
#include "check.h"
#include "model/scope.h"
#include "ui/app/app.h"
#include "ui/panes/panes.h"

static void assert_fits(const char *text, int cells, const char *wanted, int wanted_cells)
{
    char out[64];

    assert_int_equal(text_fit(out, sizeof out, text, cells), wanted_cells);
    assert_string_equal(out, wanted);
}

static void text_is_measured_and_cut_in_cells(void **state)
{
    assert_fits("abcd", 4, "abcd", 4);
    assert_fits("abcde", 4, "abc…", 4);
    assert_fits("矩阵乘法", 8, "矩阵乘法", 8);
    assert_fits("矩阵乘法", 6, "矩阵…", 5);
    assert_fits("e\xcc\x81"
                "x",
                2,
                "e\xcc\x81"
                "x",
                2);
    assert_fits("abc", 0, "", 0);
    assert_int_equal(text_wrap("one two three", 9), 8);
}

static void control_bytes_become_escapes(void **state)
{
    assert_fits("a\033[2J\r\n\b", 40, "a\\x1b[2J\\r\\n\\x08", 16);
    assert_fits("\xc2\x9b\xff\xc0\xaf", 40, "\\u009b\\xff\\xc0\\xaf", 18);
    assert_fits((const char[]){'\xe2', '\x80', '\xae', 0}, 40, "\\u202e", 6);
}

static void amounts_have_three_digits_and_unknown_is_a_dash(void **state)
{
    assert_string_equal(format_time(1920000000).text, "1.92 ms");
    assert_string_equal(format_time(999600).text, "1.00 µs");
    assert_string_equal(format_time(UNKNOWN).text, "-");
    assert_string_equal(format_moment(1240000000007, 1).text, "1.240000000007 s");
    assert_string_equal(format_moment(-1500000, 100000).text, "-1.5 µs");
    assert_string_equal(format_bytes(5368709120).text, "5.00 GiB");
    assert_string_equal(format_decimal(1.3e12, "FLOP").text, "1.30 TFLOP");
    assert_string_equal(format_share(0.0001).text, "<0.1%");
    assert_string_equal(format_share(NAN).text, "-");
    assert_string_equal(format_count(-1234567).text, "-1,234,567");
}

static void times_and_rates_parse_exactly(void **state)
{
    static const char *const refused[] = {"", "5", "ms", "1.2.3s", "1e3s", "99999999999s", "3 days"};
    int64_t ps;
    double rate;

    assert_true(parse_time("86400.000000000001s", &ps) && ps == 86400000000000001);
    assert_true(parse_time("3µs", &ps) && ps == 3000000);
    assert_true(parse_time("-.5ns", &ps) && ps == -500);
    for (size_t i = 0; i < COUNT(refused); i++)
        assert_false(parse_time(refused[i], &ps));
    assert_true(parse_rate("3.5T", &rate) && rate == 3.5e12);
    assert_false(parse_rate("T", &rate) || parse_rate("-1G", &rate) || parse_rate("3TB", &rate));
}

static void an_exact_pattern_reads_back_as_its_name(void **state)
{
    char pattern[PATTERN_SIZE], name[PATTERN_SIZE];

    pattern_set_exact(pattern, "jit_f(7).a\\b");
    assert_string_equal(pattern, "^jit_f\\(7\\)\\.a\\\\b$");
    assert_string_equal(pattern_plain(pattern, name), "jit_f(7).a\\b");
    assert_string_equal(pattern_plain("^a|b$", name), "^a|b$");
}

enum { KEY_CODES = 1024 };

static void assert_binds_others(const struct keymap *keymap, bool bound[KEY_CODES])
{
    for (size_t b = 0; keymap && b < keymap->count; b++) {
        const struct binding *binding = &keymap->bindings[b];

        for (size_t i = 0; i < COUNT(binding->keys) && binding->keys[i]; i++) {
            assert_false(bound[binding->keys[i]]);
            bound[binding->keys[i]] = true;
        }
    }
}

static void assert_binds_once(const struct keymap *keymap)
{
    assert_binds_others(keymap, (bool[KEY_CODES]){0});
}

static void no_key_is_bound_twice_in_a_keymap(void **state)
{
    bool bound_everywhere[KEY_CODES] = {0};

    for (const struct keymap *const *global = global_keymaps; *global; global++)
        assert_binds_others(*global, bound_everywhere);
    assert_binds_others(&flame_keymap, bound_everywhere);
    assert_binds_once(&list_keymap);
    assert_binds_once(&tree_keymap);
    for (size_t i = 0; i < all_panes.count; i++)
        assert_binds_once(all_panes.items[i].keymap);
}

static void shares_round_as_printf_rounds(void **state)
{
    for (int i = 0; i < 100000; i++) {
        double share = i % 2 ? (double)(1 + random_below(1990)) / 2000 : (double)(1000 + random_below(998000)) / 1e6;
        char expected[32];

        snprintf(expected, sizeof expected, "%.1f%%", 100 * share);
        assert_string_equal(format_share(share).text, expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_measured_and_cut_in_cells),
        cmocka_unit_test(control_bytes_become_escapes),
        cmocka_unit_test(amounts_have_three_digits_and_unknown_is_a_dash),
        cmocka_unit_test(shares_round_as_printf_rounds),
        cmocka_unit_test(times_and_rates_parse_exactly),

        cmocka_unit_test(an_exact_pattern_reads_back_as_its_name),
        cmocka_unit_test(no_key_is_bound_twice_in_a_keymap),
    };

    setenv("LC_ALL", "C.UTF-8", 1);
    text_init(false);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
