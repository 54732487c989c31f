#include "analysis/layers/align.h"

#include <stdlib.h>

#include "base/idmap.h"

enum { GAP_COST = 2, REACH = 32, BAND = 2 * REACH + 1, UNREACHED = INT32_MIN / 2 };
enum move { MOVE_NONE, MOVE_PAIR, MOVE_OP, MOVE_PATTERN };

/* The table of Needleman and Wunsch: a row for each op, and in it a band of the pattern's places. */
struct table {
    struct strip ops, pattern;
    bool is_whole;
    uint8_t (*moves)[BAND];
};

struct corner {
    size_t ops, places; /* taken so far */
};

static struct likeness strip_at(struct strip strip, size_t index)
{
    return strip.first[(ptrdiff_t)index * strip.stride];
}

static ptrdiff_t band_start(const struct table *table, size_t row)
{
    return (ptrdiff_t)(table->is_whole ? row * table->pattern.count / table->ops.count : row) - REACH;
}

static int32_t score_at(const int32_t *row, ptrdiff_t cell)
{
    return cell >= 0 && cell < BAND ? row[cell] : UNREACHED;
}

/* Returns the corner that scores best. */
static struct corner fill(const struct table *table)
{
    int32_t rows[2][BAND], best = 0;
    struct corner end = {0, 0};

    for (size_t i = 0; i <= table->ops.count; i++) {
        int32_t *row = rows[i % 2], *above = rows[(i + 1) % 2];
        ptrdiff_t start = band_start(table, i), shift = i ? start - band_start(table, i - 1) : 0;

        for (ptrdiff_t cell = 0; cell < BAND; cell++) {
            ptrdiff_t j = start + cell;

            row[cell] = i || j ? UNREACHED : 0;
            if (j < 0 || j > (ptrdiff_t)table->pattern.count)
                continue;

            int worth =
                i && j ? likeness_worth(strip_at(table->ops, i - 1), strip_at(table->pattern, (size_t)j - 1)) : 0;
            const int32_t after[] = {[MOVE_PAIR] = worth ? score_at(above, cell + shift - 1) + worth : UNREACHED,
                                     [MOVE_OP] = i ? score_at(above, cell + shift) - GAP_COST : UNREACHED,
                                     [MOVE_PATTERN] = score_at(row, cell - 1) - GAP_COST};

            for (uint8_t move = MOVE_PAIR; move < (uint8_t)COUNT(after); move++) {
                if (after[move] > MAX(row[cell], UNREACHED / 2)) {
                    row[cell] = after[move];
                    table->moves[i][cell] = move;
                }
            }
            if (row[cell] > best) {
                best = row[cell];
                end = (struct corner){i, (size_t)j};
            }
        }
    }
    return end;
}

static int64_t align(struct strip ops, struct strip pattern, bool is_whole, uint32_t *places)
{
    size_t same = 0;
    int64_t worth = 0;

    for (size_t i = 0; i < ops.count; i++) {
        same += same == i && i < pattern.count && strip_at(ops, i).work == strip_at(pattern, i).work;
        places[i] = i < same ? (uint32_t)i : NONE;
    }
    if (same == MIN(ops.count, pattern.count))
        return SAME_WORK * (int64_t)same;

    struct table table = {ops, pattern, is_whole, xcalloc(ops.count + 1, BAND)};
    struct corner best = fill(&table), at = is_whole ? (struct corner){ops.count, pattern.count} : best;

    memset(places, 0xff, same * sizeof *places);
    for (enum move move; (move = table.moves[at.ops][(ptrdiff_t)at.places - band_start(&table, at.ops)]);) {
        at.ops -= move != MOVE_PATTERN;
        at.places -= move != MOVE_OP;
        if (move == MOVE_PAIR) {
            places[at.ops] = (uint32_t)at.places;
            worth += likeness_worth(strip_at(ops, at.ops), strip_at(pattern, at.places));
        }
    }
    free(table.moves);
    return worth;
}

/* A compiler schedules copies, and streams run kernels, in an order that differs among layers. */
static int64_t pair_displaced(struct strip ops, struct strip pattern, uint32_t *places)
{
    bool *is_taken = xcalloc(pattern.count, sizeof *is_taken);
    struct idmap vacant = {0};
    int64_t worth = 0;

    for (size_t i = 0; i < ops.count; i++)
        if (places[i] != NONE)
            is_taken[places[i]] = true;
    for (uint32_t j = 0; j < pattern.count; j++)
        if (!is_taken[j])
            idmap_put(&vacant, strip_at(pattern, j).work, j);
    for (size_t i = 0; i < ops.count; i++) {
        uint32_t place = places[i] == NONE ? idmap_get(&vacant, strip_at(ops, i).work) : NONE;

        if (place != NONE && !is_taken[place]) {
            is_taken[places[i] = place] = true;
            worth += SAME_WORK;
        }
    }
    idmap_free(&vacant);
    free(is_taken);
    return worth;
}

int64_t align_whole(struct strip ops, struct strip pattern, uint32_t *places)
{
    int64_t worth = align(ops, pattern, true, places);

    return worth +
           (worth < SAME_WORK * (int64_t)MIN(ops.count, pattern.count) ? pair_displaced(ops, pattern, places) : 0);
}

int64_t align_start(struct strip ops, struct strip pattern, uint32_t *places)
{
    return align(ops, pattern, false, places);
}
