// A snapshot is a product as bytes, with no address in it. Only the build of the library that wrote it may read it.
#include "compiler/frontend/frontend.h"

typedef struct {
    nd_archive archive;
    // Types may refer to each other in circles. So a reference is a place in this list, which comes last.
    ND_LIST(nd_type *) types;
    nd_map places; // of the types that have been written, counted from 1
    nd_arena *scratch;
} snapshot;

#define NUMBER(field, largest) ND_ARCHIVE_NUMBER(&s->archive, field, largest)
#define SIZE(field) NUMBER(field, SIZE_MAX)
#define FLAG(field) NUMBER(field, 1)
#define STRING(field) ((field) = nd_archive_string(&s->archive, field))

static const nd_type *refer_to_type(snapshot *s, const nd_type *type) {
    size_t next = s->types.count + 1, *known = type ? nd_map_get(&s->places, type) : NULL;
    size_t place = nd_archive_number(&s->archive, known ? *known : next, next);
    if (place == next && !s->archive.is_reading) {
        size_t *kept = ND_NEW(s->scratch, size_t, 1);
        *kept = place;
        nd_map_put(&s->places, type, kept);
    }
    if (place == next)
        ND_PUSH(s->scratch, s->types, type ? (nd_type *)type : ND_NEW(s->archive.arena, nd_type, 1));
    s->archive.is_damaged |= !place;
    return place ? s->types.items[place - 1] : NULL;
}

// This works on a copy, since a type may be a constant.
static nd_type archive_type(snapshot *s, nd_type type) {
    NUMBER(type.kind, ND_TYPE_OPAQUE);
    STRING(type.name);
    SIZE(type.size);
    SIZE(type.alignment);
    SIZE(type.spare_bits);
    if (type.kind == ND_TYPE_POINTER || type.kind == ND_TYPE_VECTOR || type.kind == ND_TYPE_ARRAY ||
        type.kind == ND_TYPE_COMPLEX)
        type.element = refer_to_type(s, type.element);
    if (!nd_archive_number(&s->archive, type.fields != NULL, 1) && type.kind != ND_TYPE_STRUCT &&
        type.kind != ND_TYPE_UNION) {
        SIZE(type.count);
        return type;
    }
    nd_field *fields = nd_archive_array(&s->archive, type.fields, &type.count, sizeof *fields);
    for (size_t i = 0; i < type.count; i++) {
        STRING(fields[i].name);
        SIZE(fields[i].offset);
        fields[i].type = refer_to_type(s, fields[i].type);
    }
    type.fields = fields;
    return type;
}

static void archive_parameter(snapshot *s, nd_parameter *parameter) {
    STRING(parameter->name);
    STRING(parameter->type_name);
    STRING(parameter->base_type_name);
    NUMBER(parameter->kind, ND_PARAMETER_SAMPLER);
    NUMBER(parameter->space, ND_SPACE_GENERIC);
    NUMBER(parameter->access, ND_ACCESS_READ_WRITE);
    parameter->type = refer_to_type(s, parameter->type);
    FLAG(parameter->is_const);
    FLAG(parameter->is_restrict);
    FLAG(parameter->is_volatile);
    FLAG(parameter->is_read);
    FLAG(parameter->is_written);
    FLAG(parameter->may_be_written_by_vendor);
}

static const nd_parameter *archive_parameters(snapshot *s, const nd_parameter *given, size_t *count) {
    nd_parameter *parameters = nd_archive_array(&s->archive, given, count, sizeof *parameters);
    for (size_t i = 0; i < *count; i++)
        archive_parameter(s, &parameters[i]);
    return parameters;
}

static void archive_kernel(snapshot *s, nd_signature *kernel) {
    STRING(kernel->name);
    STRING(kernel->attributes);
    kernel->parameters = archive_parameters(s, kernel->parameters, &kernel->parameter_count);
    for (size_t i = 0; i < ND_COUNT(kernel->required_local_size); i++)
        SIZE(kernel->required_local_size[i]);
    SIZE(kernel->local_bytes);
    SIZE(kernel->private_bytes);
    FLAG(kernel->needs_uniform_groups);
    FLAG(kernel->uses_barriers);
    FLAG(kernel->uses_local_memory);
    FLAG(kernel->uses_printf);
    FLAG(kernel->is_cuda);
}

static void archive_function(snapshot *s, nd_function *function) {
    STRING(function->name);
    FLAG(function->is_kernel);
    FLAG(function->is_included);
    if (FLAG(function->is_template))
        return;
    archive_parameter(s, &function->result);
    function->parameters = archive_parameters(s, function->parameters, &function->parameter_count);
}

static void archive_variable(snapshot *s, nd_definition *variable, size_t variable_count) {
    STRING(variable->name);
    STRING(variable->source_name);
    STRING(variable->use.file);
    NUMBER(variable->use.line, UINT32_MAX);
    NUMBER(variable->use.column, UINT32_MAX);
    NUMBER(variable->size, ND_MAX_PROGRAM_DATA_BYTES);
    NUMBER(variable->alignment, ND_MAX_PROGRAM_DATA_BYTES);
    FLAG(variable->is_constant);
    FLAG(variable->is_shareable);
    variable->first_value = nd_archive_text(&s->archive, variable->first_value);
    s->archive.is_damaged |=
        __builtin_popcountl(variable->alignment) != 1 || variable->first_value.size > variable->size;
    ND_ARCHIVE_EACH (&s->archive, relocation, variable->relocations) {
        NUMBER(relocation->size, ND_MIN(variable->size, sizeof(uint64_t)));
        NUMBER(relocation->offset, variable->size - relocation->size);
        NUMBER(relocation->target, variable_count - 1);
        NUMBER(relocation->factor, UINT64_MAX);
    }
}

static void archive_product(snapshot *s, nd_product *product) {
    ND_ARCHIVE_EACH (&s->archive, kernel, product->declarations.kernels)
        archive_kernel(s, kernel);
    ND_ARCHIVE_EACH (&s->archive, function, product->declarations.functions)
        archive_function(s, function);
    ND_ARCHIVE_EACH (&s->archive, named, product->declarations.types) {
        STRING(named->name);
        named->type = refer_to_type(s, named->type);
    }
    for (size_t i = 0; i < s->types.count; i++) {
        nd_type type = archive_type(s, *s->types.items[i]);
        if (s->archive.is_reading)
            *s->types.items[i] = type;
    }
    ND_ARCHIVE_EACH (&s->archive, variable, product->variables)
        archive_variable(s, variable, product->variables.count);
    SIZE(product->variable_bytes);
    NUMBER(product->bounds, ND_BOUNDS_OFF);
    FLAG(product->optimise);
    FLAG(product->flushes_denormals);
    FLAG(product->has_cuda);
    product->bitcode = nd_archive_text(&s->archive, product->bitcode);
}

nd_text nd_write_snapshot(nd_frontend *f, LLVMModuleRef ir) {
    f->bitcode = nd_llvm_write_bitcode(ir);
    f->product.bitcode = (nd_text){LLVMGetBufferStart(f->bitcode), LLVMGetBufferSize(f->bitcode)};
    snapshot s = {.archive = {.arena = &f->scratch}, .places = {.arena = &f->scratch}, .scratch = &f->scratch};
    archive_product(&s, &f->product);
    return (nd_text){s.archive.written.items, s.archive.written.count};
}

bool nd_read_snapshot(nd_frontend *f, nd_text bytes, nd_arena *arena, nd_product *product) {
    snapshot s = {.archive = {.arena = arena, .is_reading = true, .unread = bytes}, .scratch = &f->scratch};
    *product = (nd_product){0};
    archive_product(&s, product);
    return !s.archive.is_damaged;
}
