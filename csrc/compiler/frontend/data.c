// Lays out program-scope variables and constants in the module's `data`, and gives them their first values.
#include "compiler/frontend/data.h"

#include <stdlib.h>

enum { LEAST_ALIGNMENT = 128 };

static int compare_names(const void *a, const void *b) {
    return strcmp(((const nd_variable *)a)->name, ((const nd_variable *)b)->name);
}

static int compare_identities(const void *a, const void *b) {
    size_t first = ((const nd_variable *)a)->size, second = ((const nd_variable *)b)->size;
    return first == second ? compare_names(a, b) : first < second ? -1 : 1;
}

size_t nd_module_data_offset(const nd_module *module, const char *name) {
    const nd_program *program = (const nd_program *)module;
    const nd_variable *variable = bsearch(&(nd_variable){.name = name}, program->variables.items,
                                          program->variables.count, sizeof *variable, compare_names);
    return variable->offset;
}

size_t nd_module_writable_end(const nd_module *module, size_t offset) {
    size_t end = module->data_size;
    ND_EACH (variable, ((const nd_program *)module)->variables)
        if (variable->is_constant && variable->offset + variable->size > offset)
            end = ND_MIN(end, variable->offset);
    return end;
}

LLVMValueRef nd_find_use(nd_frontend *f, LLVMValueRef global) {
    nd_map seen = {.arena = &f->scratch};
    nd_values constants = {0};
    ND_PUSH(&f->scratch, constants, global);
    for (size_t i = 0; i < constants.count; i++)
        ND_EACH_USER (user, constants.items[i]) {
            if (LLVMIsAInstruction(user))
                return user;
            if (!nd_map_get(&seen, user))
                ND_PUSH(&f->scratch, constants, user);
            nd_map_put(&seen, user, user);
        }
    return NULL;
}

// Clang puts the names of scopes before it, and LLVM a number after it, each with a dot between.
const char *nd_variable_name(nd_frontend *f, LLVMValueRef variable) {
    const char *name = nd_name_of(variable);
    if (!strchr(name, '.'))
        return nd_readable_name(f, variable);
    for (const char *dot; (dot = strchr(name, '.')) && !strchr("0123456789", dot[1]);)
        name = dot + 1;
    return nd_arena_format(&f->scratch, "%.*s", (int)strcspn(name, "."), name);
}

static size_t size_of(nd_frontend *f, LLVMTypeRef type) {
    return LLVMABISizeOfType(f->layout, type);
}

static bool is_in_data(LLVMValueRef variable) {
    return nd_space_of(variable) == ND_SPACE_GLOBAL || nd_space_of(variable) == ND_SPACE_CONSTANT;
}

static bool is_constant(LLVMValueRef variable) {
    return nd_space_of(variable) == ND_SPACE_CONSTANT || LLVMIsGlobalConstant(variable);
}

static _Noreturn void refuse_initialiser(nd_frontend *f, LLVMValueRef variable) {
    nd_frontend_error(f, nd_find_use(f, variable), "the initialiser of '%s' is not supported",
                      nd_variable_name(f, variable));
}

static uint64_t evaluate(nd_frontend *f, LLVMValueRef variable, LLVMValueRef value);

static uint64_t evaluate_expression(nd_frontend *f, LLVMValueRef variable, LLVMValueRef expression) {
    uint64_t first = evaluate(f, variable, LLVMGetOperand(expression, 0));
    switch (LLVMGetConstOpcode(expression)) {
    case LLVMAddrSpaceCast:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
    case LLVMTrunc:
        return first;
    case LLVMAdd:
        return first + evaluate(f, variable, LLVMGetOperand(expression, 1));
    case LLVMSub:
        return first - evaluate(f, variable, LLVMGetOperand(expression, 1));
    case LLVMGetElementPtr:
        // Clang writes the address of a member or an element with one index.
        if (LLVMGetNumOperands(expression) != 2)
            refuse_initialiser(f, variable);
        return first + size_of(f, LLVMGetGEPSourceElementType(expression)) *
                           evaluate(f, variable, LLVMGetOperand(expression, 1));
    default:
        refuse_initialiser(f, variable);
    }
}

// Returns the bits of a scalar in the initialiser of `variable`.
static uint64_t evaluate(nd_frontend *f, LLVMValueRef variable, LLVMValueRef value) {
    nd_module *module = &f->program->module;
    unsigned long long bits = LLVMSizeOfTypeInBits(f->layout, LLVMTypeOf(value));
    if (bits > 64)
        refuse_initialiser(f, variable);
    if (LLVMIsNull(value))
        return 0;
    if (LLVMIsAConstantFP(value))
        value = LLVMConstBitCast(value, LLVMIntTypeInContext(f->context, (unsigned)bits));
    if (LLVMIsAConstantInt(value))
        return LLVMConstIntGetZExtValue(value);
    if (LLVMIsAGlobalVariable(value) && is_in_data(value)) {
        module->has_addresses |= is_constant(variable);
        return (uintptr_t)module->data + nd_module_data_offset(module, nd_name_of(value));
    }
    if (!LLVMIsAConstantExpr(value))
        refuse_initialiser(f, variable);
    return evaluate_expression(f, variable, value);
}

// The memory starts as zeros. Like spir64, the host is little-endian.
static void write_constant(nd_frontend *f, LLVMValueRef variable, LLVMValueRef value, char *to) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMIsNull(value) || LLVMIsUndef(value))
        return;
    if (LLVMIsAConstantDataSequential(value)) {
        size_t size;
        const char *bytes = LLVMGetRawDataValues(value, &size);
        memcpy(to, bytes, size);
    } else if (LLVMIsAConstantStruct(value) || LLVMIsAConstantArray(value) || LLVMIsAConstantVector(value)) {
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(value); i++) {
            LLVMValueRef part = LLVMGetOperand(value, i);
            size_t offset = LLVMIsAConstantStruct(value) ? LLVMOffsetOfElement(f->layout, type, i)
                                                         : i * size_of(f, LLVMTypeOf(part));
            write_constant(f, variable, part, to + offset);
        }
    } else {
        uint64_t bits = evaluate(f, variable, value);
        memcpy(to, &bits, LLVMStoreSizeOfType(f->layout, type));
    }
}

static void check_usable(nd_frontend *f, LLVMValueRef variable) {
    if (LLVMIsDeclaration(variable))
        nd_frontend_error(f, nd_find_use(f, variable), "undefined variable '%s'", nd_variable_name(f, variable));
    if (!is_in_data(variable) && nd_space_of(variable) != ND_SPACE_LOCAL)
        nd_frontend_error(f, nd_find_use(f, variable), "'%s' must be in global or constant memory",
                          nd_variable_name(f, variable));
}

static void drop_unused_variables(nd_frontend *f) {
    // This goes backwards, since an initialiser mostly refers to what was defined before it.
    for (LLVMValueRef variable = LLVMGetLastGlobal(f->ir), next; variable; variable = next) {
        next = LLVMGetPreviousGlobal(variable);
        if (nd_space_of(variable) == ND_SPACE_GLOBAL && !LLVMIsDeclaration(variable))
            f->program->description.variable_bytes += size_of(f, LLVMGlobalGetValueType(variable));
        if (nd_llvm_is_used(variable))
            check_usable(f, variable);
        else
            LLVMDeleteGlobal(variable);
    }
}

static size_t alignment_of(nd_frontend *f, LLVMValueRef variable) {
    return ND_MAX(LLVMGetAlignment(variable), LLVMABIAlignmentOfType(f->layout, LLVMGlobalGetValueType(variable)));
}

// Adds to `block` the variables that it does not hold. Its data may be NULL, if they are going to be aligned for all.
static void place_variables(nd_frontend *f, nd_variable_pool *block) {
    nd_program *program = f->program;
    size_t end = block->data_size, start = (uintptr_t)block->data, known_count = block->variables.count;
    if (known_count)
        qsort(block->variables.items, known_count, sizeof(nd_variable), compare_identities);
    for (LLVMValueRef variable = LLVMGetFirstGlobal(f->ir); variable; variable = LLVMGetNextGlobal(variable)) {
        if (!*nd_name_of(variable))
            LLVMSetValueName2(variable, "constant", strlen("constant"));
        if (!is_in_data(variable))
            continue;
        size_t alignment = alignment_of(f, variable), size = size_of(f, LLVMGlobalGetValueType(variable));
        nd_variable placed = {nd_keep_string(f, nd_name_of(variable)), ND_ROUND_UP(start + end, alignment) - start,
                              size, .is_constant = is_constant(variable),
                              .is_shareable = LLVMGetLinkage(variable) != LLVMPrivateLinkage};
        const nd_variable *known =
            known_count ? bsearch(&placed, block->variables.items, known_count, sizeof placed, compare_identities)
                        : NULL;
        placed.is_inherited = placed.is_shareable && known;
        if (placed.is_inherited)
            placed.offset = known->offset;
        else
            end = placed.offset + size;
        if (end > ND_MAX_PROGRAM_DATA_BYTES || alignment > ND_MAX_PROGRAM_DATA_BYTES)
            nd_frontend_error(f, nd_find_use(f, variable),
                              "with '%s', program-scope variables and constants exceed the limit of %d MiB",
                              nd_variable_name(f, variable), ND_MAX_PROGRAM_DATA_BYTES >> 20);
        ND_PUSH(&program->arena, program->variables, placed);
    }
    if (program->variables.count)
        qsort(program->variables.items, program->variables.count, sizeof(nd_variable), compare_names);
    program->module.data_size = block->data_size = end;
}

static void write_first_values(nd_frontend *f) {
    nd_program *program = f->program;
    ND_EACH (placed, program->variables) {
        LLVMValueRef variable = LLVMGetNamedGlobal(f->ir, placed->name);
        if (!placed->is_inherited)
            write_constant(f, variable, LLVMGetInitializer(variable), program->module.data + placed->offset);
    }
}

static void lay_out_alone(nd_frontend *f, size_t alignment) {
    nd_program *program = f->program;
    place_variables(f, &(nd_variable_pool){0});
    // calloc leaves large blocks untouched until they are used.
    char *memory = program->data_allocation = calloc(program->module.data_size + alignment, 1);
    if (!memory)
        nd_frontend_refuse(f, ND_BUILD_OUT_OF_MEMORY, "there is no memory for the program's variables");
    program->module.data = memory + (-(uintptr_t)memory & (alignment - 1));
    write_first_values(f);
}

static void lay_out_in_pool(nd_frontend *f) {
    nd_program *program = f->program;
    nd_variable_pool *pool = program->pool;
    program->module.data = pool->data;
    place_variables(f, pool);
    write_first_values(f);
    ND_EACH (placed, program->variables) {
        if (!placed->is_shareable || placed->is_inherited)
            continue;
        nd_variable kept = *placed;
        kept.name = nd_arena_format(&pool->arena, "%s", placed->name);
        ND_PUSH(&pool->arena, pool->variables, kept);
    }
    nd_publish_to_pool(program);
}

void nd_lay_out_data(nd_frontend *f) {
    drop_unused_variables(f);
    size_t alignment = LEAST_ALIGNMENT;
    bool can_change = false;
    for (LLVMValueRef variable = LLVMGetFirstGlobal(f->ir); variable; variable = LLVMGetNextGlobal(variable))
        if (is_in_data(variable)) {
            alignment = ND_MAX(alignment, alignment_of(f, variable));
            can_change |= !is_constant(variable);
        }
    if (f->program->pool && can_change)
        nd_with_pool(f, lay_out_in_pool);
    else
        lay_out_alone(f, alignment);
}
