#include "load/torch/tensors.h"

#include <jansson.h>
#include <stdlib.h>

#include "base/builder.h"
#include "base/text.h"
#include "load/common/json_message.h"

/* The first whose spelling is part of a type's name is that type. The number is that of c10::ScalarType. */
/* clang-format off */
static const struct {
    const char *spelling;
    struct torch_type type;
    int number;
} types[] = {
    {"BFloat16",      {"bf16",     KIND_REAL,    16}, 15},
    {"Float8_e5m2",   {"f8e5m2",   KIND_REAL,    8},  23},
    {"Float8",        {"f8e4m3",   KIND_REAL,    8},  24},
    {"Float4",        {"f4e2m1fn", KIND_REAL,    4},  45},
    {"Half",          {"f16",      KIND_REAL,    16}, 5},
    {"float",         {"f32",      KIND_REAL,    32}, 6},
    {"double",        {"f64",      KIND_REAL,    64}, 7},
    {"long",          {"s64",      KIND_INTEGER, 64}, 4},
    {"short",         {"s16",      KIND_INTEGER, 16}, 2},
    {"unsigned char", {"u8",       KIND_INTEGER, 8},  0},
    {"Byte",          {"u8",       KIND_INTEGER, 8},  0},
    {"int8",          {"s8",       KIND_INTEGER, 8},  1},
    {"char",          {"s8",       KIND_INTEGER, 8},  1},
    {"int",           {"s32",      KIND_INTEGER, 32}, 3},
    {"bool",          {"pred",     KIND_BOOL,    8},  11},
};
/* clang-format on */

struct torch_type torch_type_named(const char *spelling)
{
    for (size_t i = 0; spelling && i < COUNT(types); i++) {
        const char *found = strcasestr(spelling, types[i].spelling);

        if (found && found < spelling + strcspn(spelling, ",") && !strcasestr(spelling, "complex"))
            return types[i].type;
    }
    return (struct torch_type){0};
}

struct torch_type type_promoted(struct torch_type a, struct torch_type b)
{
    if (!a.name || !b.name)
        return (struct torch_type){0};
    if (a.kind != b.kind)
        return a.kind > b.kind ? a : b;
    /* Neither of bf16 and f16 holds the other. */
    if (a.bits == b.bits && a.kind == KIND_REAL && !equals(a.name, b.name))
        return torch_type_named("float");
    return a.bits >= b.bits ? a : b;
}

static json_t *list_of(const char *text)
{
    return text ? json_loads(text, 0, NULL) : NULL;
}

struct torch_arguments torch_arguments_parse(struct torch_inputs inputs)
{
    json_t *dimensions = list_of(inputs.dimensions);

    return (struct torch_arguments){dimensions, list_of(inputs.types), list_of(inputs.values), list_of(inputs.strides),
                                    json_array_size(dimensions)};
}

void torch_arguments_free(struct torch_arguments *arguments)
{
    json_decref(arguments->dimensions);
    json_decref(arguments->types);
    json_decref(arguments->values);
    json_decref(arguments->strides);
}

static struct tensor tensor_of(const json_t *sizes, const json_t *strides, struct torch_type type)
{
    struct tensor tensor = {.rank = MIN(json_array_size(sizes), MOST_RANK), .type = type, .repeats = 1};

    for (size_t i = 0; i < tensor.rank; i++) {
        double size = json_amount(json_array_get(sizes, i));

        tensor.sizes[i] = size >= 0 && json_array_size(sizes) <= MOST_RANK ? size : NAN;
        tensor.repeats *= size > 0 && json_amount(json_array_get(strides, i)) == 0 ? size : 1;
    }
    return tensor;
}

struct tensor tensor_at(const struct torch_arguments *arguments, size_t index)
{
    return tensor_of(json_array_get(arguments->dimensions, index), json_array_get(arguments->strides, index),
                     torch_type_named(json_string_value(json_array_get(arguments->types, index))));
}

struct tensor tensor_in_list(const struct torch_arguments *arguments, size_t index, size_t member)
{
    return tensor_of(json_array_get(json_array_get(arguments->dimensions, index), member),
                     json_array_get(json_array_get(arguments->strides, index), member), (struct torch_type){0});
}

size_t tensors_in_list(const struct torch_arguments *arguments, size_t index)
{
    return json_array_size(json_array_get(arguments->dimensions, index));
}

const char *text_at(const struct torch_arguments *arguments, size_t index)
{
    const char *text = json_string_value(json_array_get(arguments->values, index));

    return text ? text : "";
}

double number_at(const struct torch_arguments *arguments, size_t index)
{
    return json_amount(json_array_get(arguments->values, index));
}

double number_in_list(const struct torch_arguments *arguments, size_t index, size_t place)
{
    const char *at = text_at(arguments, index);
    double number = NAN;

    for (size_t i = 0; i <= place && *(at += strcspn(at, "-0123456789")); i++) {
        char *end;

        number = strtod(at, &end);
        at = end > at ? end : at + 1;
    }
    return number;
}

struct torch_type type_at(const struct torch_arguments *arguments, size_t index, struct torch_type otherwise)
{
    double number = number_at(arguments, index);

    for (size_t i = 0; i < COUNT(types); i++)
        if (types[i].number == number)
            return types[i].type;
    return isnan(number) ? otherwise : (struct torch_type){0};
}

double tensor_elements(struct tensor tensor)
{
    double elements = 1;

    for (size_t i = 0; i < tensor.rank; i++)
        elements *= tensor.sizes[i];
    return elements;
}

/* fp4 is recorded by the byte, which holds two values. */
double tensor_bytes(struct tensor tensor)
{
    if (!tensor.rank)
        return 0;
    return tensor.type.name ? tensor_elements(tensor) / tensor.repeats * MAX(tensor.type.bits, 8) / 8 : NAN;
}

struct tensor tensor_like(struct tensor tensor, struct torch_type type)
{
    tensor.type = type;
    tensor.repeats = 1;
    return tensor;
}

const char *tensor_sizes_text(struct tensor tensor, struct arena *arena)
{
    struct builder out = {0};

    builder_add(&out, "[");
    for (size_t i = 0; i < tensor.rank; i++)
        builder_printf(&out, "%s%.0f", i ? "," : "", tensor.sizes[i]);
    builder_add(&out, "]");
    return builder_finish(&out, arena);
}
