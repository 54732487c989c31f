#include "load/hlo/hlo_attributes.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"

void set_field(ProtobufCMessage *message, const char *name, char *value, struct arena *arena)
{
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name);
    char *base = (char *)message;

    if (!field)
        return;
    void *member = base + field->offset;

    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        if (field->type == PROTOBUF_C_TYPE_INT64)
            *(size_t *)(base + field->quantifier_offset) = all_numbers(value, member, arena);
    } else if (field->type == PROTOBUF_C_TYPE_STRING) {
        *(char **)member = unquoted(value, arena);
    } else if (field->type == PROTOBUF_C_TYPE_INT64) {
        next_number(&value, member);
    } else if (field->type == PROTOBUF_C_TYPE_INT32) {
        *(int32_t *)member = (int32_t)strtol(value, NULL, 10);
    } else if (field->type == PROTOBUF_C_TYPE_BOOL) {
        *(protobuf_c_boolean *)member = equals(value, "true");
    }
}

static void read_metadata(Hlo__Instruction *instruction, char *value, struct arena *arena)
{
    instruction->metadata = message_new(arena, metadata);
    value = inside(value);
    for (char *pair; (pair = cut_value(&value, ' '));) {
        const char *key = strsep(&pair, "=");

        if (pair)
            set_field(&instruction->metadata->base, key, pair, arena);
    }
}

static void read_backend_config(Hlo__Instruction *instruction, char *value, struct arena *arena)
{
    char *text = unquoted(value, arena);

    instruction->backend_config = (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
}

/* Such as "{size=3x3 stride=2x2 pad=1_1x1_1}". The size comes first. */
static void read_window(Hlo__Instruction *instruction, char *value, struct arena *arena)
{
    Hlo__Window *window = instruction->window = message_new(arena, window);

    value = inside(value);
    for (char *axes; (axes = cut_value(&value, ' '));) {
        const char *key = strsep(&axes, "=");

        for (size_t i = 0; axes; i++) {
            char *numbers = strsep(&axes, "x");

            if (i == window->n_dimensions)
                message_push(arena, window, dimensions, message_new(arena, window_dimension));
            Hlo__WindowDimension *axis = window->dimensions[i];

            if (equals(key, "size"))
                axis->stride = axis->base_dilation = axis->window_dilation = 1;
            if (equals(key, "pad") && next_number(&numbers, &axis->padding_low))
                next_number(&numbers, &axis->padding_high);
            else if (equals(key, "lhs_dilate"))
                next_number(&numbers, &axis->base_dilation);
            else if (equals(key, "rhs_dilate"))
                next_number(&numbers, &axis->window_dilation);
            else
                set_field(&axis->base, key, numbers, arena);
        }
    }
}

static int64_t place_of(const char *labels, char label)
{
    return strchrnul(labels, label) - labels;
}

static size_t spatial_places(const char *labels, int64_t **places, struct arena *arena)
{
    size_t count = 0;

    *places = arena_new(arena, int64_t, 10);
    for (char digit = '0'; isdigit(digit) && strchr(labels, digit); digit++)
        (*places)[count++] = place_of(labels, digit);
    return count;
}

/* Such as "b01f_01io->b01f". */
static void read_dim_labels(Hlo__Instruction *instruction, char *value, struct arena *arena)
{
    const char *input = strsep(&value, "_"), *kernel = strsep(&value, "-");

    if (!value || !skip_prefix(&value, ">"))
        return;
    Hlo__ConvolutionDimensions *axes = instruction->convolution = message_new(arena, convolution_dimensions);

    axes->input_batch = place_of(input, 'b');
    axes->input_feature = place_of(input, 'f');
    axes->n_input_spatial = spatial_places(input, &axes->input_spatial, arena);
    axes->kernel_input_feature = place_of(kernel, 'i');
    axes->kernel_output_feature = place_of(kernel, 'o');
    axes->n_kernel_spatial = spatial_places(kernel, &axes->kernel_spatial, arena);
    axes->output_batch = place_of(value, 'b');
    axes->output_feature = place_of(value, 'f');
    axes->n_output_spatial = spatial_places(value, &axes->output_spatial, arena);
}

/* Such as "{[0:8], [0:256:2]}". */
static void read_slices(Hlo__Instruction *instruction, char *value, struct arena *arena)
{
    value = inside(value);
    for (char *bounds; (bounds = cut_value(&value, ','));) {
        Hlo__Slice *slice = message_new(arena, slice);

        slice->stride = 1;
        if (next_number(&bounds, &slice->start) && next_number(&bounds, &slice->limit))
            next_number(&bounds, &slice->stride);
        message_push(arena, instruction, slices, slice);
    }
}

static void read_pairs(Hlo__Instruction *instruction, char *value, struct arena *arena)
{
    for (int64_t source, target; next_number(&value, &source) && next_number(&value, &target);) {
        Hlo__SourceTarget *pair = message_new(arena, source_target);

        pair->source = source;
        pair->target = target;
        message_push(arena, instruction, source_target_pairs, pair);
    }
}

static void read_precision(Hlo__Instruction *instruction, char *value, struct arena *arena)
{
    instruction->precision = message_new(arena, precision_config);
    value = inside(value);
    for (const char *word; (word = cut_value(&value, ','));)
        message_push(arena, instruction->precision, operands, equals(word, "highest") ? 2 : equals(word, "high"));
}

/* A mesh's order of devices follows it after a comma, and so looks like an attribute. */
static void read_mesh_order(Hlo__Instruction *instruction, char *value, struct arena *arena)
{
    if (*instruction->replica_groups_text && !strstr(instruction->replica_groups_text, "device_ids"))
        instruction->replica_groups_text =
            arena_printf(arena, "%s, device_ids=%s", instruction->replica_groups_text, value);
}

/* Either a field of the instruction or of its dot, or a function. */
static const struct attribute {
    const char *key, *field, *dot_field;
    void (*read)(Hlo__Instruction *instruction, char *value, struct arena *arena);
} attributes[] = {
    {"metadata", .read = read_metadata},
    {"backend_config", .read = read_backend_config},
    {"batch_group_count", .field = "batch_group_count"},
    {"channel_id", .field = "channel_id"},
    {"custom_call_target", .field = "custom_call_target"},
    {"device_ids", .read = read_mesh_order},
    {"dim_labels", .read = read_dim_labels},
    {"dimensions", .field = "dimensions"},
    {"direction", .field = "comparison_direction"},
    {"dynamic_slice_sizes", .field = "dynamic_slice_sizes"},
    {"feature_group_count", .field = "feature_group_count"},
    {"fft_length", .field = "fft_length"},
    {"index", .field = "tuple_index"},
    {"iota_dimension", .field = "dimensions"},
    {"kind", .field = "fusion_kind"},
    {"lhs_batch_dims", .dot_field = "lhs_batch"},
    {"lhs_contracting_dims", .dot_field = "lhs_contracting"},
    {"operand_precision", .read = read_precision},
    {"replica_groups", .field = "replica_groups_text"},
    {"rhs_batch_dims", .dot_field = "rhs_batch"},
    {"rhs_contracting_dims", .dot_field = "rhs_contracting"},
    {"slice", .read = read_slices},
    {"slice_sizes", .field = "gather_slice_sizes"},
    {"source_target_pairs", .read = read_pairs},
    {"use_global_device_ids", .field = "use_global_device_ids"},
    {"window", .read = read_window},
};

void set_attribute(Hlo__Instruction *instruction, const char *key, char *value, struct arena *arena)
{
    const struct attribute *it = attributes;

    while (it < attributes + COUNT(attributes) && !equals(it->key, key))
        it++;
    if (it == attributes + COUNT(attributes))
        return;
    if (it->read) {
        it->read(instruction, value, arena);
    } else if (it->field) {
        set_field(&instruction->base, it->field, value, arena);
    } else {
        instruction->dot = instruction->dot ? instruction->dot : message_new(arena, dot_dimensions);
        set_field(&instruction->dot->base, it->dot_field, value, arena);
    }
}

void set_literal(Hlo__Instruction *instruction, const char *text, struct arena *arena)
{
    if (instruction->shape->n_dimensions || instruction->shape->n_tuple_shapes)
        return;
    Hlo__Literal *literal = instruction->literal = message_new(arena, literal);

    if (instruction->shape->element_type == TYPE_PRED)
        message_push(arena, literal, preds, equals(text, "true"));
    else if (shape_is_integer(instruction->shape))
        message_push(arena, literal, s64s, strtoll(text, NULL, 10));
    else if (*text != '(')
        message_push(arena, literal, f64s, strtod(text, NULL));
}
