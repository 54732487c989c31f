#include "model/shape.h"

#include <inttypes.h>
#include <string.h>

#include "base/builder.h"

struct element {
    const char *name;
    int bits;
};

static const struct element known_types[] = {
    {"invalid", 0},    {"pred", 1},       {"s8", 8},       {"s16", 16},      {"s32", 32},   {"s64", 64},
    {"u8", 8},         {"u16", 16},       {"u32", 32},     {"u64", 64},      {"f16", 16},   {"f32", 32},
    {"f64", 64},       {"tuple", 0},      {"opaque", 0},   {"c64", 64},      {"bf16", 16},  {"token", 0},
    {"c128", 128},     {"f8e5m2", 8},     {"f8e4m3fn", 8}, {"s4", 4},        {"u4", 4},     {"f8e4m3b11fnuz", 8},
    {"f8e5m2fnuz", 8}, {"f8e4m3fnuz", 8}, {"s2", 2},       {"u2", 2},        {"f8e4m3", 8}, {"f8e3m4", 8},
    {"s1", 1},         {"u1", 1},         {"f4e2m1fn", 4}, {"f8e8m0fnu", 8}, {"buffer", 0}, {"f6e3m2fn", 6},
    {"f6e2m3fn", 6},
};

int element_type_named(const char *name)
{
    for (size_t type = 0; type < COUNT(known_types); type++)
        if (strcasecmp(name, known_types[type].name) == 0)
            return (int)type;
    return strcmp(name, "OPAQUE_TYPE") == 0 ? TYPE_OPAQUE : 0;
}

static struct element element_of(const Hlo__Shape *shape)
{
    return (size_t)shape->element_type < COUNT(known_types) ? known_types[shape->element_type] : (struct element){0};
}

bool shape_is_integer(const Hlo__Shape *shape)
{
    return shape_element_bits(shape) && strchr("sup", *element_of(shape).name);
}

int shape_element_bits(const Hlo__Shape *shape)
{
    return element_of(shape).bits;
}

int64_t shape_elements(const Hlo__Shape *shape)
{
    int64_t elements = 1;

    for (size_t i = 0; i < shape->n_dimensions; i++)
        elements = multiply_capped(elements, MAX(shape->dimensions[i], 0));
    return elements;
}

int64_t shape_unpadded_bytes(const Hlo__Shape *shape)
{
    if (shape->element_type == TYPE_TUPLE)
        return 8 * (int64_t)shape->n_tuple_shapes;
    if (shape->element_type == TYPE_TOKEN || shape->element_type == TYPE_OPAQUE)
        return shape->element_type == TYPE_OPAQUE ? 8 : 0;
    if (shape->element_type == TYPE_BUFFER && shape->n_tuple_shapes)
        return shape_unpadded_bytes(shape->tuple_shapes[0]);
    if (shape->layout && shape->layout->element_size_in_bits > 0)
        return add_capped(multiply_capped(shape_elements(shape), shape->layout->element_size_in_bits), 7) / 8;
    int bits = shape_element_bits(shape);
    return bits ? multiply_capped(shape_elements(shape), (bits + 7) / 8) : UNKNOWN;
}

const Hlo__Shape *shape_at(const Hlo__Shape *shape, const int64_t *index, size_t length)
{
    for (size_t i = 0; shape && i < length; i++)
        shape = (uint64_t)index[i] < shape->n_tuple_shapes ? shape->tuple_shapes[index[i]] : NULL;
    return shape;
}

static void write_layout(struct builder *out, const Hlo__Layout *layout)
{
    bool has_attributes = layout->n_tiles || layout->element_size_in_bits || layout->memory_space;

    if (!layout->n_minor_to_major && !has_attributes)
        return;
    builder_add(out, "{");
    builder_join(out, layout->minor_to_major, layout->n_minor_to_major);
    builder_add(out, has_attributes ? ":" : "");
    for (size_t i = 0; i < layout->n_tiles; i++) {
        builder_add(out, i ? "(" : "T(");
        builder_join(out, layout->tiles[i]->dimensions, layout->tiles[i]->n_dimensions);
        builder_add(out, ")");
    }
    if (layout->element_size_in_bits)
        builder_printf(out, "E(%" PRId64 ")", layout->element_size_in_bits);
    if (layout->memory_space)
        builder_printf(out, "S(%" PRId64 ")", layout->memory_space);
    builder_add(out, "}");
}

static void write_shape(struct builder *out, const Hlo__Shape *shape)
{
    if (shape->element_type == TYPE_TUPLE || shape->element_type == TYPE_BUFFER) {
        builder_add(out, shape->element_type == TYPE_BUFFER ? "b(" : "(");
        for (size_t i = 0; i < shape->n_tuple_shapes; i++) {
            builder_add(out, i ? ", " : "");
            write_shape(out, shape->tuple_shapes[i]);
        }
        builder_add(out, ")");
        return;
    }
    if (element_of(shape).name)
        builder_printf(out, "%s[", element_of(shape).name);
    else
        builder_printf(out, "type%d[", shape->element_type);
    for (size_t i = 0; i < shape->n_dimensions; i++) {
        bool dynamic = i < shape->n_is_dynamic_dimension && shape->is_dynamic_dimension[i];

        builder_printf(out, "%s%s%" PRId64, i ? "," : "", dynamic ? "<=" : "", shape->dimensions[i]);
    }
    builder_add(out, "]");
    if (shape->layout)
        write_layout(out, shape->layout);
}

const char *shape_text(const Hlo__Shape *shape, struct arena *arena)
{
    struct builder out = {0};

    write_shape(&out, shape);
    return builder_finish(&out, arena);
}
