// Takes the program-scope variables and constants out of the IR, which then only declares them.
#include "compiler/frontend/data.h"

#include <llvm-c/Comdat.h>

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

// This is the first value of a variable, while it is being worked out.
typedef struct {
    nd_frontend *frontend;
    const nd_map *definitions; // of all the variables
    LLVMValueRef variable;
    nd_bytes bytes;
} first_value;

static uint64_t evaluate(first_value *v, LLVMValueRef value, nd_relocation place);

static nd_relocation scaled(nd_relocation place, uint64_t factor) {
    place.factor *= factor;
    return place;
}

static uint64_t evaluate_expression(first_value *v, LLVMValueRef expression, nd_relocation place) {
    uint64_t first = evaluate(v, LLVMGetOperand(expression, 0), place);
    switch (LLVMGetConstOpcode(expression)) {
    case LLVMAddrSpaceCast:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
    case LLVMTrunc:
        return first;
    case LLVMAdd:
        return first + evaluate(v, LLVMGetOperand(expression, 1), place);
    case LLVMSub:
        return first + evaluate(v, LLVMGetOperand(expression, 1), scaled(place, UINT64_MAX));
    case LLVMGetElementPtr:
        // Clang writes the address of a member or an element with one index.
        if (LLVMGetNumOperands(expression) != 2)
            refuse_initialiser(v->frontend, v->variable);
        return first + evaluate(v, LLVMGetOperand(expression, 1),
                                scaled(place, size_of(v->frontend, LLVMGetGEPSourceElementType(expression))));
    default:
        refuse_initialiser(v->frontend, v->variable);
    }
}

// Returns the bits of a scalar times the place's factor, without the addresses in it, which become relocations.
static uint64_t evaluate(first_value *v, LLVMValueRef value, nd_relocation place) {
    nd_frontend *f = v->frontend;
    unsigned long long bits = LLVMSizeOfTypeInBits(f->layout, LLVMTypeOf(value));
    if (bits > 64)
        refuse_initialiser(f, v->variable);
    if (LLVMIsNull(value))
        return 0;
    if (LLVMIsAConstantFP(value))
        value = LLVMConstBitCast(value, LLVMIntTypeInContext(f->context, (unsigned)bits));
    if (LLVMIsAConstantInt(value))
        return place.factor * LLVMConstIntGetZExtValue(value);
    nd_definition *target = nd_map_get(v->definitions, value), *own = nd_map_get(v->definitions, v->variable);
    if (target) {
        place.target = (size_t)(target - f->product.variables.items);
        ND_PUSH(&f->scratch, own->relocations, place);
        return 0;
    }
    if (!LLVMIsAConstantExpr(value))
        refuse_initialiser(f, v->variable);
    return evaluate_expression(v, value, place);
}

// What is not written is zeros. Like spir64, the host is little-endian.
static void write_constant(first_value *v, LLVMValueRef value, size_t offset) {
    nd_frontend *f = v->frontend;
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMIsNull(value) || LLVMIsUndef(value))
        return;
    if (LLVMIsAConstantDataSequential(value)) {
        size_t size;
        const char *bytes = LLVMGetRawDataValues(value, &size);
        nd_put_bytes(&f->scratch, &v->bytes, offset, bytes, size);
    } else if (LLVMIsAConstantStruct(value) || LLVMIsAConstantArray(value) || LLVMIsAConstantVector(value)) {
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(value); i++) {
            LLVMValueRef part = LLVMGetOperand(value, i);
            write_constant(v, part,
                           offset + (LLVMIsAConstantStruct(value) ? LLVMOffsetOfElement(f->layout, type, i)
                                                                  : i * size_of(f, LLVMTypeOf(part))));
        }
    } else {
        size_t size = LLVMStoreSizeOfType(f->layout, type);
        uint64_t bits = evaluate(v, value, (nd_relocation){offset, size, .factor = 1});
        nd_put_bytes(&f->scratch, &v->bytes, offset, &bits, size);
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
            f->product.variable_bytes += size_of(f, LLVMGlobalGetValueType(variable));
        if (nd_llvm_is_used(variable))
            check_usable(f, variable);
        else
            LLVMDeleteGlobal(variable);
    }
}

static size_t alignment_of(nd_frontend *f, LLVMValueRef variable) {
    return ND_MAX(LLVMGetAlignment(variable), LLVMABIAlignmentOfType(f->layout, LLVMGlobalGetValueType(variable)));
}

static nd_values list_definitions(nd_frontend *f) {
    nd_values variables = {0};
    size_t end = 0;
    for (LLVMValueRef variable = LLVMGetFirstGlobal(f->ir); variable; variable = LLVMGetNextGlobal(variable)) {
        if (!*nd_name_of(variable))
            LLVMSetValueName2(variable, "constant", strlen("constant"));
        if (!is_in_data(variable))
            continue;
        nd_definition definition = {nd_name_of(variable),
                                    nd_variable_name(f, variable),
                                    nd_locate(f, nd_find_use(f, variable)),
                                    size_of(f, LLVMGlobalGetValueType(variable)),
                                    alignment_of(f, variable),
                                    .is_constant = is_constant(variable),
                                    .is_shareable = LLVMGetLinkage(variable) != LLVMPrivateLinkage};
        end = ND_ROUND_UP(end, definition.alignment) + definition.size;
        nd_check_room(f, &definition, end);
        ND_PUSH(&f->scratch, f->product.variables, definition);
        ND_PUSH(&f->scratch, variables, variable);
    }
    return variables;
}

void nd_check_room(nd_frontend *f, const nd_definition *variable, size_t end) {
    if (end > ND_MAX_PROGRAM_DATA_BYTES || variable->alignment > ND_MAX_PROGRAM_DATA_BYTES)
        nd_frontend_error_at(f, variable->use,
                             "with '%s', program-scope variables and constants exceed the limit of %d MiB",
                             variable->source_name, ND_MAX_PROGRAM_DATA_BYTES >> 20);
}

void nd_define_variables(nd_frontend *f) {
    drop_unused_variables(f);
    nd_values variables = list_definitions(f);
    nd_map definitions = {.arena = &f->scratch};
    for (size_t i = 0; i < variables.count; i++)
        nd_map_put(&definitions, variables.items[i], &f->product.variables.items[i]);
    for (size_t i = 0; i < variables.count; i++) {
        first_value v = {f, &definitions, .variable = variables.items[i]};
        write_constant(&v, LLVMGetInitializer(v.variable), 0);
        f->product.variables.items[i].first_value = (nd_text){v.bytes.items, v.bytes.count};
    }
    for (LLVMValueRef variable = LLVMGetFirstGlobal(f->ir); variable; variable = LLVMGetNextGlobal(variable)) {
        LLVMSetInitializer(variable, NULL);
        LLVMSetLinkage(variable, LLVMExternalLinkage);
        LLVMSetComdat(variable, NULL);
    }
}
