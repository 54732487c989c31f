#include "model/lane_builder.h"

#include <stdlib.h>

static void grow_blocks(struct lane_builder *builder)
{
    struct lane *lane = &builder->lane;

    if (lane->count >= UINT32_MAX / 2)
        fatal("a track has over 2 billion events in one row");
    builder->block_capacity = 2 * builder->block_capacity + 1;
    for (struct packed *column = lane->columns; column < lane->columns + COLUMN_COUNT; column++)
        if (column->blocks)
            column->blocks = xrealloc(column->blocks, builder->block_capacity, sizeof *column->blocks);
    lane->blocks = xrealloc(lane->blocks, builder->block_capacity, sizeof *lane->blocks);
}

static void pack_column(struct lane_builder *builder, enum column_id id, struct arena *arena)
{
    struct packed *column = &builder->lane.columns[id];
    size_t block = builder->lane.count / PACKED_BLOCK, unset = column->blocks ? block : 0;

    if (!column->blocks)
        column->blocks = xrealloc(NULL, builder->block_capacity, sizeof *column->blocks);
    while (unset <= block)
        column->blocks[unset++] = block_of_zeros();
    block_pack(&column->blocks[block], builder->waiting[id], builder->count, id == COLUMN_START, arena);
    if (id < FIRST_SURE_COLUMN)
        memset(builder->waiting[id], 0, builder->count * sizeof *builder->waiting[id]);
}

static void pack_waiting(struct lane_builder *builder, struct arena *arena)
{
    struct lane *lane = &builder->lane;
    size_t block = lane->count / PACKED_BLOCK;
    struct lane_block sum = {block ? lane->blocks[block - 1].busy_through_ps : 0, 0};

    if (block == builder->block_capacity)
        grow_blocks(builder);
    for (enum column_id id = 0; id < COLUMN_COUNT; id++)
        if (builder->waiting[id])
            pack_column(builder, id, arena);
#pragma GCC unroll 8
    for (size_t i = 0; i < builder->count; i++) {
        sum.busy_through_ps += builder->waiting[COLUMN_DURATION][i];
        sum.longest_ps = MAX(sum.longest_ps, builder->waiting[COLUMN_DURATION][i]);
    }
    lane->blocks[block] = sum;
    lane->count += builder->count;
    builder->count = 0;
}

/* The room grows to a block, since a track may have thousands of lanes with an event or two each. */
void lane_builder_make_room(struct lane_builder *builder, struct arena *arena)
{
    if (builder->capacity == PACKED_BLOCK) {
        pack_waiting(builder, arena);
        return;
    }
    builder->capacity = MAX(4 * builder->capacity, PACKED_BLOCK / 64);
    for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
        if (!builder->waiting[id] && id < FIRST_SURE_COLUMN)
            continue;
        builder->waiting[id] = xrealloc(builder->waiting[id], builder->capacity, sizeof(int64_t));
        memset(builder->waiting[id] + builder->count, 0, (builder->capacity - builder->count) * sizeof(int64_t));
    }
}

void lane_builder_finish(struct lane_builder *builder, struct arena *arena)
{
    if (!builder->count)
        return;
    pack_waiting(builder, arena);
    for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
        if (builder->waiting[id])
            arena_adopt(arena, builder->lane.columns[id].blocks);
        free(builder->waiting[id]);
    }
    arena_adopt(arena, builder->lane.blocks);
    *builder = (struct lane_builder){.lane = builder->lane};
}
