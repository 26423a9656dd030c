// Lays out program-scope variables and constants in the module's `data`, and gives them their first values.
#include "compiler/frontend/frontend.h"

#include <stdlib.h>

enum { LEAST_ALIGNMENT = 128 };

static int compare_names(const void *a, const void *b) {
    return strcmp(((const nd_variable *)a)->name, ((const nd_variable *)b)->name);
}

size_t nd_module_data_offset(const nd_module *module, const char *name) {
    const nd_program *program = (const nd_program *)module;
    const nd_variable *variable = bsearch(&(nd_variable){.name = name}, program->variables.items,
                                          program->variables.count, sizeof *variable, compare_names);
    return variable->offset;
}

static size_t size_of(nd_frontend *f, LLVMTypeRef type) {
    return LLVMABISizeOfType(f->layout, type);
}

static bool is_in_data(LLVMValueRef variable) {
    return nd_space_of(variable) == ND_SPACE_GLOBAL || nd_space_of(variable) == ND_SPACE_CONSTANT;
}

static _Noreturn void refuse_initialiser(nd_frontend *f, LLVMValueRef variable) {
    nd_frontend_error(f, NULL, "the initialiser of '%s' is not supported", nd_name_of(variable));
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

// The bits of a scalar in the initialiser of `variable`.
static uint64_t evaluate(nd_frontend *f, LLVMValueRef variable, LLVMValueRef value) {
    const nd_module *module = &f->program->module;
    unsigned long long bits = LLVMSizeOfTypeInBits(f->layout, LLVMTypeOf(value));
    if (bits > 64)
        refuse_initialiser(f, variable);
    if (LLVMIsNull(value))
        return 0;
    if (LLVMIsAConstantFP(value))
        value = LLVMConstBitCast(value, LLVMIntTypeInContext(f->program->context, (unsigned)bits));
    if (LLVMIsAConstantInt(value))
        return LLVMConstIntGetZExtValue(value);
    if (LLVMIsAGlobalVariable(value) && is_in_data(value))
        return (uintptr_t)module->data + nd_module_data_offset(module, nd_name_of(value));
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
    LLVMValueRef user = LLVMGetUser(LLVMGetFirstUse(variable));
    if (LLVMIsDeclaration(variable))
        nd_frontend_error(f, LLVMIsAInstruction(user), "undefined variable '%s'", nd_name_of(variable));
    if (!is_in_data(variable) && nd_space_of(variable) != ND_SPACE_LOCAL)
        nd_frontend_error(f, LLVMIsAInstruction(user), "'%s' must be in global or constant memory",
                          nd_name_of(variable));
}

static void drop_unused_variables(nd_frontend *f) {
    // Backwards, since an initialiser mostly refers to what was defined before it.
    for (LLVMValueRef variable = LLVMGetLastGlobal(f->ir), next; variable; variable = next) {
        next = LLVMGetPreviousGlobal(variable);
        if (nd_space_of(variable) == ND_SPACE_GLOBAL && !LLVMIsDeclaration(variable))
            f->program->variable_bytes += size_of(f, LLVMGlobalGetValueType(variable));
        if (nd_llvm_is_used(variable))
            check_usable(f, variable);
        else
            LLVMDeleteGlobal(variable);
    }
}

// Returns the alignment that the whole needs.
static size_t place_variables(nd_frontend *f) {
    nd_program *program = f->program;
    size_t end = 0, largest_alignment = LEAST_ALIGNMENT;
    for (LLVMValueRef variable = LLVMGetFirstGlobal(f->ir); variable; variable = LLVMGetNextGlobal(variable)) {
        if (!*nd_name_of(variable))
            LLVMSetValueName2(variable, "constant", strlen("constant"));
        if (!is_in_data(variable))
            continue;
        LLVMTypeRef type = LLVMGlobalGetValueType(variable);
        size_t alignment = ND_MAX(LLVMGetAlignment(variable), LLVMABIAlignmentOfType(f->layout, type));
        size_t offset = ND_ROUND_UP(end, alignment);
        end = offset + size_of(f, type);
        if (end > ND_MAX_PROGRAM_DATA_BYTES || alignment > ND_MAX_PROGRAM_DATA_BYTES)
            nd_frontend_error(f, NULL, "with '%s', program-scope variables and constants exceed the limit of %d MiB",
                              nd_name_of(variable), ND_MAX_PROGRAM_DATA_BYTES >> 20);
        largest_alignment = ND_MAX(largest_alignment, alignment);
        ND_PUSH(&program->arena, program->variables, (nd_variable){nd_keep_string(f, nd_name_of(variable)), offset});
    }
    if (program->variables.count)
        qsort(program->variables.items, program->variables.count, sizeof(nd_variable), compare_names);
    program->module.data_size = end;
    return largest_alignment;
}

void nd_lay_out_data(nd_frontend *f) {
    nd_program *program = f->program;
    nd_module *module = &program->module;
    drop_unused_variables(f);
    size_t alignment = place_variables(f);
    // calloc leaves large blocks untouched until they are used.
    char *memory = program->data_allocation = calloc(module->data_size + alignment, 1);
    if (!memory)
        nd_frontend_refuse(f, ND_BUILD_OUT_OF_MEMORY, "there is no memory for the program's variables");
    module->data = memory + (-(uintptr_t)memory & (alignment - 1));
    for (LLVMValueRef variable = LLVMGetFirstGlobal(f->ir); variable; variable = LLVMGetNextGlobal(variable))
        if (is_in_data(variable))
            write_constant(f, variable, LLVMGetInitializer(variable),
                           module->data + nd_module_data_offset(module, nd_name_of(variable)));
}
