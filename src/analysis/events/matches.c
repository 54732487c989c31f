#include "analysis/events/matches.h"

#include <stdlib.h>

#include "analysis/layers/layer_track.h"

#include "model/lane_builder.h"

enum { WORD = 64, PIECE_WORDS = 2048, LOOK_AHEAD = 4 * WORD };

/* Part of a lane. */
struct piece {
    const struct track *track;
    struct sieve searched, filtered;
    uint32_t lane, first_word;
    struct lane_matches *matches;
};

struct finder {
    struct request *request;
    const struct search *search;
    struct matcher matcher;
    struct filter program;
    struct sieve filtered, searched;
    VEC(struct piece) pieces;
    VEC(struct track_matches) found;
};

/* Leaves those bits set whose events pass. */
static uint64_t sift_word(const struct piece *piece, const struct sieve *sieve, uint32_t first, uint64_t bits)
{
    const struct lane *lane = &piece->track->lanes[piece->lane];
    uint32_t count = MIN(lane->count - first, WORD);

    if (sieve->label_passes) {
        for (uint32_t ahead = first + LOOK_AHEAD; ahead < MIN(first + LOOK_AHEAD + WORD, lane->count);
             ahead += WORD / 2)
            packed_prefetch(lane->columns[COLUMN_LABEL], ahead);
        bits &= packed_look_up(lane->columns[COLUMN_LABEL], first, first + count, sieve->label_passes);
    }
    for (uint32_t i = 0; sieve->arguments && i < count; i++)
        if (bits >> i & 1 && !sieve_passes_arguments(sieve, piece->track, (struct event_ref){piece->lane, first + i}))
            bits ^= UINT64_C(1) << i;
    return bits;
}

static void scan_piece(void *context, size_t index)
{
    const struct finder *finder = context;
    const struct piece *piece = &finder->pieces.items[index];
    uint32_t end = MIN(piece->first_word + PIECE_WORDS, piece->matches->words);

    for (uint32_t word = piece->first_word; word < end && !is_cancelled(finder->request->progress); word++) {
        uint64_t all = UINT64_MAX >> (WORD - MIN(piece->track->lanes[piece->lane].count - word * WORD, WORD));
        uint64_t bits =
            sift_word(piece, &piece->filtered, word * WORD, sift_word(piece, &piece->searched, word * WORD, all));

        piece->matches->bits[word] = bits;
        piece->matches->before[word] = (uint32_t)__builtin_popcountll(bits); /* until count_track() adds them up */
    }
}

static void copy_events(const struct lane *lane, struct lane_matches *matches, struct arena *arena)
{
    struct lane_builder only = {0};

    for (uint32_t word = 0; word < matches->words; word++) {
        for (uint64_t bits = matches->bits[word]; bits; bits &= bits - 1) {
            uint32_t index = word * WORD + (uint32_t)__builtin_ctzll(bits);

            lane_builder_append(&only, lane_span(lane, index), lane_label(lane, index), arena);
        }
    }
    lane_builder_finish(&only, arena);
    matches->only = only.lane;
}

static void count_track(struct finder *finder, struct track_matches *track)
{
    for (uint32_t lane = 0; track->lanes && lane < track->track->shown_lanes; lane++) {
        struct lane_matches *matches = &track->lanes[lane];

        for (uint32_t word = 0; word < matches->words; word++) {
            uint32_t own = matches->before[word];

            matches->before[word] = matches->count;
            matches->count += own;
        }
        if (!finder->search)
            copy_events(&track->track->lanes[lane], matches, finder->request->arena);
        track->count += matches->count;
    }
}

static bool passes_none(const struct sieve *sieve, const struct track *track)
{
    return sieve->label_passes && !memchr(sieve->label_passes, true, track->label_count);
}

static void list_lane(struct finder *finder, struct piece piece)
{
    struct lane_matches *matches = piece.matches;

    matches->words = (piece.track->lanes[piece.lane].count + WORD - 1) / WORD;
    matches->bits = arena_new(finder->request->arena, uint64_t, matches->words);
    matches->before = arena_new(finder->request->arena, uint32_t, matches->words);
    for (; piece.first_word < matches->words; piece.first_word += PIECE_WORDS)
        vec_push(&finder->pieces, piece);
}

static void list_track(struct finder *finder, struct run_track at)
{
    struct request *request = finder->request;
    const struct host *host = request->run->hosts.items[at.host];
    const struct track *track = shown_track_get(host, at.id);
    struct track_matches matches = {.at = at, .track = track};
    bool named = request->filter.field == FIELD_NAME && filter_is_set(&request->filter.filter) &&
                 filter_matches(&request->filter.filter, track_title(host, at.id));

    if (named && !finder->search) {
        vec_push(&finder->found, matches);
        return;
    }
    if (finder->search ? finder->search->ops_only && !track->runs_ops : track->role == TRACK_COUNTER)
        return;
    request_sieve(request, &finder->filtered, (struct scoped_track){host, track});
    sieve_set(&finder->searched, host, track, &finder->matcher, &finder->program, request->arena);
    if (passes_none(&finder->searched, track) || (!named && passes_none(&finder->filtered, track)))
        return;
    matches.lanes = arena_new(request->arena, struct lane_matches, track->shown_lanes);
    for (uint32_t lane = 0; lane < track->shown_lanes; lane++)
        list_lane(finder, (struct piece){track, finder->searched, named ? (struct sieve){0} : finder->filtered, lane, 0,
                                         &matches.lanes[lane]});
    vec_push(&finder->found, matches);
}

const struct matches *matches_compute(struct request *request, const struct search *search,
                                      const struct run_track *tracks, size_t count, struct error *err)
{
    struct matches *matches = arena_new(request->arena, struct matches, 1);
    struct finder finder = {.request = request, .search = search};
    bool ok = !search || (matcher_compile(&finder.matcher, search->pattern, err) &&
                          filter_compile(&finder.program, search->program, err));

    for (size_t i = 0; ok && i < count && !is_cancelled(request->progress); i++)
        list_track(&finder, tracks[i]);
    /* A filter on arguments is not for sharing between threads. */
    if (finder.matcher.field != FIELD_ARGUMENT && request->filter.field != FIELD_ARGUMENT)
        parallel_for(finder.pieces.count, scan_piece, &finder);
    else
        for (size_t i = 0; i < finder.pieces.count; i++)
            scan_piece(&finder, i);
    matches->tracks = arena_adopt(request->arena, finder.found.items);
    for (size_t i = 0; i < finder.found.count; i++) {
        struct track_matches track = finder.found.items[i];

        count_track(&finder, &track);
        if (track.count || !track.lanes) {
            idmap_put(&matches->by_track, (uintptr_t)track.track, (uint32_t)matches->track_count);
            matches->tracks[matches->track_count++] = track;
            matches->count += track.count;
        }
    }
    free(finder.pieces.items);
    arena_adopt(request->arena, matches->by_track.slots);
    ok = ok && filter_check(&finder.matcher.filter, err);
    filter_free(&finder.matcher.filter);
    filter_free(&finder.program);
    return ok ? matches : NULL;
}

const struct track_matches *matches_in(const struct matches *matches, const struct track *track)
{
    uint32_t index = matches ? idmap_get(&matches->by_track, (uintptr_t)track) : NONE;

    return index == NONE ? NULL : &matches->tracks[index];
}

uint32_t matches_before(const struct lane_matches *matches, uint32_t index)
{
    if (index / WORD >= matches->words)
        return matches->count;
    return matches->before[index / WORD] +
           (uint32_t)__builtin_popcountll(matches->bits[index / WORD] & ((UINT64_C(1) << index % WORD) - 1));
}

uint32_t matches_event(const struct lane_matches *matches, uint32_t match)
{
    uint32_t word = 0;

    for (uint32_t high = matches->words; word + 1 < high;) {
        uint32_t middle = word + (high - word) / 2;

        if (matches->before[middle] <= match)
            word = middle;
        else
            high = middle;
    }

    uint64_t bits = matches->bits[word];

    for (uint32_t passed = matches->before[word]; passed < match; passed++)
        bits &= bits - 1;
    return word * WORD + (uint32_t)__builtin_ctzll(bits);
}
