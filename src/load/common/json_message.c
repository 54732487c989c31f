#include "load/common/json_message.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"
#include "model/shape.h"

double json_amount(const json_t *value)
{
    const char *text = json_string_value(value);
    char *end = NULL;
    double amount = text ? strtod(text, &end) : json_is_number(value) ? json_number_value(value) : NAN;

    return (text && end == text) || !isfinite(amount) ? NAN : amount;
}

static const ProtobufCFieldDescriptor *field_for(const ProtobufCMessageDescriptor *type, const char *key)
{
    /* Where proto/hlo.proto has a plainer name than XLA's. */
    static const char *const renamed[][2] = {{"hlo_module", "module"},
                                             {"stack_frame_index", "stack_frames"},
                                             {"file_locations", "locations"},
                                             {"stack_frames", "frames"},
                                             {"file_location_id", "location_id"},
                                             {"logical_buffers", "buffers"},
                                             {"buffer_allocations", "allocations"},
                                             {"heap_simulator_traces", "heap_traces"},
                                             {"is_entry_computation_parameter", "is_parameter"},
                                             {"logical_buffer_id", "buffer_id"},
                                             {"share_with_canonical_id", "shared_buffer_id"},
                                             {"dot_dimension_numbers", "dot"},
                                             {"lhs_contracting_dimensions", "lhs_contracting"},
                                             {"rhs_contracting_dimensions", "rhs_contracting"},
                                             {"lhs_batch_dimensions", "lhs_batch"},
                                             {"rhs_batch_dimensions", "rhs_batch"},
                                             {"slice_dimensions", "slices"}};
    char name[96];
    size_t length = 0;

    for (; *key && length + 2 < sizeof name; key++) {
        if (isupper((unsigned char)*key))
            name[length++] = '_';
        name[length++] = (char)tolower((unsigned char)*key);
    }
    name[length] = '\0';

    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(type, name);

    for (size_t i = 0; !field && i < COUNT(renamed); i++)
        if (equals(name, renamed[i][0]))
            field = protobuf_c_message_descriptor_get_field_by_name(type, renamed[i][1]);
    return field;
}

/* 64-bit integers come as strings, and enums as their names. */
static uint64_t integer_of(const json_t *value)
{
    const char *text = json_string_value(value);

    if (!text)
        return json_is_true(value) ? 1 : json_is_number(value) ? (uint64_t)round_capped(json_number_value(value)) : 0;
    if (isalpha((unsigned char)*text))
        return equals(text, "FREE")         ? 1
               : equals(text, "SHARE_WITH") ? 2
               : equals(text, "ALLOC")      ? 0
                                            : (uint64_t)element_type_named(text);
    return strtoull(text, NULL, 10);
}

static void put_value(const json_t *value, const ProtobufCFieldDescriptor *field, struct wire_out *out)
{
    struct wire_out inner = {0};
    float narrow = (float)fmin(fmax(json_amount(value), -1e38), 1e38);

    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        json_to_wire(value, field->descriptor, &inner);
        wire_put_message(out, field->id, &inner);
        free(inner.items);
        break;
    case PROTOBUF_C_TYPE_STRING:
        wire_put_text(out, field->id, json_is_string(value) ? json_string_value(value) : "");
        break;
    case PROTOBUF_C_TYPE_DOUBLE:
        wire_put_real(out, field->id, json_amount(value));
        break;
    case PROTOBUF_C_TYPE_FLOAT:
        wire_put_varint(out, field->id << 3 | PROTOBUF_C_WIRE_TYPE_32BIT);
        wire_put_raw(out, &narrow, sizeof narrow);
        break;
    case PROTOBUF_C_TYPE_BYTES:
        break;
    default:
        wire_put_integer(out, field->id, integer_of(value));
    }
}

/* A map is an object in JSON, and on the wire a list of keys and values. */
static void put_map(const json_t *map, const ProtobufCFieldDescriptor *field, struct wire_out *out)
{
    const ProtobufCMessageDescriptor *entry = field->descriptor;
    struct wire_out pair = {0};

    for (void *at = json_object_iter((json_t *)map); at && entry->n_fields == 2;
         at = json_object_iter_next((json_t *)map, at)) {
        json_t *key = json_string_nocheck(json_object_iter_key(at));

        put_value(key, &entry->fields[0], &pair);
        put_value(json_object_iter_value(at), &entry->fields[1], &pair);
        wire_put_message(out, field->id, &pair);
        json_decref(key);
    }
    free(pair.items);
}

/* Recurses no deeper than Jansson lets a text nest. */
void json_to_wire(const json_t *object, const ProtobufCMessageDescriptor *type, struct wire_out *out)
{
    for (void *at = json_object_iter((json_t *)object); at; at = json_object_iter_next((json_t *)object, at)) {
        const ProtobufCFieldDescriptor *field = field_for(type, json_object_iter_key(at));
        const json_t *value = json_object_iter_value(at);

        if (!field || json_is_null(value))
            continue;
        if (field->label != PROTOBUF_C_LABEL_REPEATED)
            put_value(value, field, out);
        else if (json_is_object(value) && field->type == PROTOBUF_C_TYPE_MESSAGE)
            put_map(value, field, out);
        for (size_t i = 0; field->label == PROTOBUF_C_LABEL_REPEATED && i < json_array_size(value); i++)
            put_value(json_array_get(value, i), field, out);
    }
}
