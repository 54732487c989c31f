#include "load/hlo/hlo_module_text.h"

#include <ctype.h>

#include "base/intern.h"
#include "base/limits.h"
#include "base/text.h"
#include "load/hlo/hlo_attributes.h"

struct parser {
    Hlo__Module *module;
    Hlo__Computation *open;                  /* between its braces */
    const char *table;                       /* the heading of the table of frames that is being read */
    struct idmap instructions, computations; /* ids, by the hash of a name */
    uint32_t last_id;
    struct arena *arena;
};

/* An operand may have its shape before it. What is not defined gets an id that leads nowhere. */
static int64_t id_of(const struct idmap *ids, char *name)
{
    name = strrchr(name, ' ') ? strrchr(name, ' ') + 1 : name;
    skip_prefix(&name, "%");
    return idmap_get(ids, hash_text(name));
}

static char *define(struct parser *in, struct idmap *ids, char *name, int64_t *id)
{
    skip_prefix(&name, "%");
    idmap_put(ids, hash_text(name), ++in->last_id);
    *id = in->last_id;
    return unquoted(name, in->arena);
}

static Hlo__Computation *new_computation(struct parser *in, char *name)
{
    Hlo__Computation *computation = message_new(in->arena, computation);

    computation->name = define(in, &in->computations, name, &computation->id);
    return computation;
}

static void add_callees(struct parser *in, Hlo__Instruction *instruction, const char *key, char *names)
{
    names = *names == '{' ? inside(names) : names;
    for (char *name; (name = cut_value(&names, ','));)
        message_push(in->arena, instruction, called_computation_ids, id_of(&in->computations, name));

    int64_t *ids = instruction->called_computation_ids;

    /* The text has a loop's condition first, and the proto its body. */
    if (equals(key, "body") && instruction->n_called_computation_ids == 2)
        memcpy(ids, (int64_t[]){ids[1], ids[0]}, 2 * sizeof *ids);
}

static void read_attributes(struct parser *in, Hlo__Instruction *instruction, char *text)
{
    for (char *value; (value = cut_value(&text, ','));) {
        const char *key = strsep(&value, "=");

        if (value && is_one_of(key, "calls to_apply condition body select scatter true_computation false_computation "
                                    "branch_computations called_computations"))
            add_callees(in, instruction, key, value);
        else if (value)
            set_attribute(instruction, key, value, in->arena);
    }
}

static void read_operands(struct parser *in, Hlo__Instruction *instruction, char *text)
{
    if (equals(instruction->opcode, "parameter"))
        next_number(&text, &instruction->parameter_number);
    else if (equals(instruction->opcode, "constant"))
        set_literal(instruction, text, in->arena);
    else
        for (char *name; (name = cut_value(&text, ','));)
            message_push(in->arena, instruction, operand_ids, id_of(&in->instructions, name));
}

static void pass_as_parameters(struct parser *in, Hlo__Computation *wrapper, Hlo__Instruction *wrapped,
                               const Hlo__Shape *operands)
{
    wrapped->n_operand_ids = 0;
    for (size_t i = 0; operands && i < operands->n_tuple_shapes; i++) {
        Hlo__Instruction *parameter = message_new(in->arena, instruction);

        parameter->name =
            define(in, &in->instructions, arena_printf(in->arena, "%s.%zu", wrapped->name, i), &parameter->id);
        parameter->opcode = "parameter";
        parameter->parameter_number = (int64_t)i;
        parameter->shape = operands->tuple_shapes[i];
        message_push(in->arena, wrapper, instructions, parameter);
        message_push(in->arena, wrapped, operand_ids, parameter->id);
    }
}

/* The start's shape is that of the operands and then that of the result. */
static void move_into_computation(struct parser *in, Hlo__Instruction *start, char *opcode)
{
    Hlo__Computation *wrapper = new_computation(in, arena_printf(in->arena, "%s.computation", start->name));
    Hlo__Instruction *wrapped = message_new(in->arena, instruction), outer = *wrapped;

    *wrapped = *start;
    wrapped->name = define(in, &in->instructions, arena_printf(in->arena, "%s.wrapped", start->name), &wrapped->id);
    wrapped->opcode = opcode;
    wrapped->shape = start->shape->n_tuple_shapes > 1 ? start->shape->tuple_shapes[1] : start->shape;
    pass_as_parameters(in, wrapper, wrapped, shape_at(start->shape, (int64_t[]){0}, 1));
    wrapper->root_id = wrapped->id;
    message_push(in->arena, wrapper, instructions, wrapped);
    message_push(in->arena, in->module, computations, wrapper);

    outer.name = start->name;
    outer.id = start->id;
    outer.shape = start->shape;
    outer.metadata = start->metadata;
    outer.operand_ids = start->operand_ids;
    outer.n_operand_ids = start->n_operand_ids;
    message_push(in->arena, &outer, called_computation_ids, wrapper->id);
    *start = outer;
}

/* "reduce-scatter-start" is short for an async-start of a reduce-scatter. A few such opcodes are real. */
static void expand_async(struct parser *in, Hlo__Instruction *instruction)
{
    const char *phase = strrchr(instruction->opcode, '-');

    if (!phase || !is_one_of(phase, "-start -update -done"))
        return;
    char *opcode = arena_text(in->arena, instruction->opcode, (size_t)(phase - instruction->opcode));

    if (is_one_of(opcode, "async all-gather all-reduce collective-permute copy send recv"))
        return;
    if (equals(phase, "-start"))
        move_into_computation(in, instruction, opcode);
    instruction->opcode = arena_printf(in->arena, "async%s", phase);
}

/* Such as "ROOT %sum = f32[8]{0} add(%a, %b), metadata={...}". */
static bool read_instruction(struct parser *in, char *line)
{
    Hlo__Instruction *instruction = message_new(in->arena, instruction);
    bool is_root = skip_prefix(&line, "ROOT ");
    char *name = strsep(&line, " ");

    if (!line || !skip_prefix(&line, "= ") || !(instruction->shape = parse_shape(&line, in->arena)))
        return false;
    skip_prefix(&line, " ");
    instruction->opcode = unquoted(strsep(&line, "("), in->arena);

    char *operands = line ? cut_value(&line, ')') : NULL;

    if (!operands)
        return false;
    read_operands(in, instruction, operands);
    read_attributes(in, instruction, line);
    /* An outer product lists no dimensions. */
    if (!instruction->dot && equals(instruction->opcode, "dot"))
        instruction->dot = message_new(in->arena, dot_dimensions);
    instruction->name = define(in, &in->instructions, name, &instruction->id);
    expand_async(in, instruction);
    message_push(in->arena, in->open, instructions, instruction);
    in->open->root_id = is_root ? instruction->id : in->open->root_id;
    return true;
}

static int32_t number_after(char *line, const char *key)
{
    char *at = strstr(line, key);
    int64_t number = 0;

    if (at)
        next_number(&at, &number);
    return (int32_t)number;
}

/* Rows stand in the order of their ids. */
static void read_frame_row(struct parser *in, char *line)
{
    Hlo__StackFrames *frames = in->module->stack_frames;

    line += strspn(line, "0123456789 ");
    if (equals(in->table, "FileNames")) {
        message_push(in->arena, frames, file_names, unquoted(line, in->arena));
    } else if (equals(in->table, "FunctionNames")) {
        message_push(in->arena, frames, function_names, unquoted(line, in->arena));
    } else if (equals(in->table, "FileLocations")) {
        Hlo__StackFrames__Location *location = message_new(in->arena, stack_frames__location);

        location->file_name_id = number_after(line, "file_name_id=");
        location->function_name_id = number_after(line, "function_name_id=");
        location->line = number_after(line, " line=");
        location->column = number_after(line, " column=");
        message_push(in->arena, frames, locations, location);
    } else if (equals(in->table, "StackFrames")) {
        Hlo__StackFrames__Frame *frame = message_new(in->arena, stack_frames__frame);

        frame->location_id = number_after(line, "file_location_id=");
        frame->parent_frame_id = number_after(line, "parent_frame_id=");
        message_push(in->arena, frames, frames, frame);
    }
}

/* XLA prints each parent's id one too high. The first frame has no parent, so it shows whether this release does. */
static void correct_parents(Hlo__StackFrames *frames)
{
    if (frames->n_frames && frames->frames[0]->parent_frame_id == 1)
        for (size_t i = 0; i < frames->n_frames; i++)
            frames->frames[i]->parent_frame_id -= frames->frames[i]->parent_frame_id > 0;
}

static void open_computation(struct parser *in, char *line)
{
    bool is_entry = skip_prefix(&line, "ENTRY ");

    in->open = new_computation(in, strsep(&line, " ("));
    if (is_entry) {
        in->module->entry_computation_id = in->open->id;
        in->module->entry_computation_name = in->open->name;
    }
}

/* It joins the module only now, since callees must come before their callers. */
static void close_computation(struct parser *in)
{
    if (!in->open->root_id && in->open->n_instructions)
        in->open->root_id = in->open->instructions[in->open->n_instructions - 1]->id;
    message_push(in->arena, in->module, computations, in->open);
    in->open = NULL;
}

/* A line with no " = " is blank, a comment, or the rest of a constant. */
static bool read_line(struct parser *in, char *line)
{
    if (starts_with(line, "//"))
        return true;
    if (in->open && (equals(line, "}") || starts_with(line, "}, execution_thread") || starts_with(line, "} /")))
        close_computation(in);
    else if (in->open)
        return !strstr(line, " = ") || read_instruction(in, line);
    else if (ends_with(line, "{"))
        open_computation(in, line);
    else if (isdigit((unsigned char)*line))
        read_frame_row(in, line);
    else
        in->table = line;
    return true;
}

static bool read_lines(struct parser *in, char **at, struct error *err)
{
    char *line;

    for (size_t number = 2; !starts_with(*at, "BufferAssignment:") && (line = cut_line(at)); number++) {
        if (!read_line(in, line) && **at)
            return error_set(err, ERROR_IO, "line %zu is no HLO instruction, or its shape nests over %zu deep", number,
                             limit_of(LIMIT_NESTING));
        if (!limit_check(LIMIT_NAMES, in->last_id, err))
            return false;
    }
    return (in->module->entry_computation_id && !in->open) ||
           error_set(err, ERROR_IO, "cut off: this HLO text has no whole ENTRY computation");
}

Hlo__Module *parse_module(char **at, struct arena *arena, struct error *err)
{
    struct parser in = {.module = message_new(arena, module), .table = "", .arena = arena};
    char *head = cut_line(at);

    skip_prefix(&head, "HloModule ");
    in.module->name = unquoted(strsep(&head, ", "), arena);
    in.module->stack_frames = message_new(arena, stack_frames);

    bool is_whole = read_lines(&in, at, err);

    correct_parents(in.module->stack_frames);
    idmap_free(&in.instructions);
    idmap_free(&in.computations);
    return is_whole ? in.module : NULL;
}
