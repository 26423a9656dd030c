// Replaces pointers by integers, and each load, store and atomic by an access that carries its bounds check.
//
//     x[i] = v;    =>    access(base of x, offset = 4 * i, bound = size of x - 3, v)
//
// A pointer becomes the base and the size of its object, and an offset: a fat pointer. So a check is one unsigned
// comparison of the offset, which no overflow can fool. A pointer that came from memory or from an integer has only its
// address, and asks the runtime how many bytes are left there. This also lays out local and private memory, and lists
// the objects and the source locations in `code`, from which the runtime words its faults.
#include "compiler/passes/passes.h"

#include "compiler/analysis/reductions.h"
#include "compiler/llvm/rewrite.h"

#include <string.h>

enum { BASE, OFFSET, SIZE, FIELDS };
enum { ARRAY_ALIGNMENT = 128 };

// A fat pointer is three integers. One whose origin is lost has only its address, as the base.
typedef struct {
    LLVMValueRef field[FIELDS];
} fat_pointer;

typedef struct {
    int index;
    fat_pointer start;
    // The work-items' copies of a private array are interleaved in pieces of this size, unless it is 0.
    unsigned granule;
    bool escapes;
    bool is_reduction;
    size_t reduction_offset;
} placed_object;

typedef struct {
    nd_compilation *c;
    nd_provenances provenances;
    nd_map pointers, objects;
    nd_values obsolete;
} lowering;

static const char *source_name(nd_compilation *c, LLVMValueRef variable) {
    const char *name = nd_name_of(variable), *dot = strchr(name, '.');
    if (LLVMIsAGlobalVariable(variable) && dot && dot != name) // Clang names it `function.variable`.
        name = strncmp(name, "__const.", 8) ? dot + 1 : strrchr(name, '.') + 1;
    return nd_arena_format(&c->code->arena, "%.*s", (int)strcspn(name, "."), name);
}

// Clang gives this type to an array whose initialiser ends in many zeros.
static bool is_split_array(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMStructTypeKind && LLVMIsLiteralStruct(type) && LLVMIsPackedStruct(type) &&
           LLVMCountStructElementTypes(type);
}

static nd_memory_object describe_variable(nd_compilation *c, LLVMValueRef variable) {
    nd_code *code = c->code;
    nd_memory_object object = {.name = source_name(c, variable)};
    LLVMTypeRef type = LLVMIsAAllocaInst(variable) ? LLVMGetAllocatedType(variable) : LLVMGlobalGetValueType(variable);
    while (LLVMGetTypeKind(type) == LLVMArrayTypeKind || is_split_array(type))
        type = is_split_array(type) ? LLVMStructGetTypeAtIndex(type, 0) : LLVMGetElementType(type);
    object.element_size = nd_size_of(c, type);
    nd_static_size(c, variable, &object.size);
    size_t alignment = ND_MAX(LLVMGetAlignment(variable), 8);
    if (LLVMIsAAllocaInst(variable)) {
        object.kind = ND_OBJECT_PRIVATE;
        object.offset = ND_ROUND_UP(code->private_bytes, alignment);
        code->private_bytes = object.offset + ND_ROUND_UP(object.size, alignment);
    } else if (LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) == ND_LOCAL_ADDRESS_SPACE) {
        object.kind = ND_OBJECT_LOCAL;
        object.offset = ND_ROUND_UP(code->local_bytes, ND_MAX(alignment, ARRAY_ALIGNMENT));
        code->local_bytes = ND_ROUND_UP(object.offset + object.size, ARRAY_ALIGNMENT);
    } else {
        object.kind = ND_OBJECT_DATA;
        object.offset = nd_module_data_offset(c->kernel->module, nd_name_of(variable));
    }
    return object;
}

static nd_memory_object describe_parameter(nd_compilation *c, LLVMValueRef call) {
    size_t index = nd_object_parameter(call);
    const nd_parameter *parameter = &c->kernel->signature->parameters[index];
    bool has_elements = parameter->kind == ND_PARAMETER_POINTER && parameter->type && parameter->type->size;
    return (nd_memory_object){ND_OBJECT_PARAMETER, parameter->name, has_elements ? parameter->type->size : 1,
                              .parameter = index};
}

static placed_object *place(lowering *l, LLVMValueRef value) {
    placed_object *placed = nd_map_get(&l->objects, value);
    if (placed)
        return placed;
    nd_compilation *c = l->c;
    nd_memory_object object = LLVMIsACallInst(value) ? describe_parameter(c, value) : describe_variable(c, value);
    object.is_read_only = nd_is_read_only(c, value);
    placed = ND_NEW(&c->arena, placed_object, 1);
    placed->index = (int)ND_PUSH(&c->code->arena, c->code->objects, object);
    nd_map_put(&l->objects, value, placed);
    nd_reduction reduction;
    if (LLVMIsACallInst(value) && nd_find_reduction(c, &l->provenances, value, &reduction) &&
        nd_try_rewrite(c, ND_PRIVATISE_REDUCTIONS)) {
        placed->is_reduction = true;
        placed->reduction_offset = reduction.offset = c->code->local_bytes;
        c->code->local_bytes += ND_ROUND_UP(reduction.size, ARRAY_ALIGNMENT);
        ND_PUSH(&c->code->arena, c->code->reductions, reduction);
    }
    return placed;
}

// Interleaving makes `a[k]` contiguous across work-items. It needs accesses of one size, and no use of the address.
static void note_use(lowering *l, LLVMValueRef user, unsigned operand) {
    LLVMValueRef object = nd_provenance_of(&l->provenances, LLVMGetOperand(user, operand)).object;
    if (!object)
        return;
    placed_object *placed = place(l, object);
    if (nd_touches_memory(user) && operand == nd_pointer_operand(user)) {
        unsigned size = (unsigned)nd_size_of(l->c, nd_moved_type(user));
        placed->escapes |= (placed->granule && placed->granule != size) || LLVMGetAlignment(user) < size;
        placed->granule = size;
    } else if (!LLVMIsAICmpInst(user)) {
        placed->escapes |=
            !nd_is_kind(user, LLVMPointerTypeKind) || nd_provenance_of(&l->provenances, user).object != object;
    }
}

static LLVMValueRef scaled_query(nd_compilation *c, size_t query, size_t scale) {
    return scale ? LLVMBuildMul(c->builder, nd_build_query(c, query), nd_i64(c, (int64_t)scale), "") : nd_i64(c, 0);
}

static fat_pointer build_parameter(nd_compilation *c, size_t index) {
    const nd_parameter *parameter = &c->kernel->signature->parameters[index];
    size_t slot = c->kernel->first_slot[index];
    if (parameter->kind == ND_PARAMETER_VALUE)
        return (fat_pointer){{nd_build_add(c, nd_build_query(c, ND_QUERY_SLOTS), nd_i64(c, (int64_t)(8 * slot))),
                              nd_i64(c, 0), nd_i64(c, (int64_t)parameter->type->size)}};
    LLVMValueRef base = nd_build_query(c, slot + ND_POINTER_BASE), start = nd_i64(c, 0);
    if (parameter->kind == ND_PARAMETER_POINTER && parameter->space == ND_SPACE_LOCAL)
        base = nd_build_add(c, nd_build_query(c, ND_QUERY_LOCAL_MEMORY),
                            nd_build_add(c, base, nd_i64(c, (int64_t)c->code->local_bytes)));
    else if (parameter->kind == ND_PARAMETER_POINTER)
        start = nd_build_query(c, slot + ND_POINTER_START);
    return (fat_pointer){{base, start, nd_build_query(c, slot + ND_POINTER_SIZE)}};
}

// A private array's base is that of all work-items' copies.
static fat_pointer build_start(nd_compilation *c, const nd_memory_object *object) {
    if (object->kind == ND_OBJECT_PARAMETER)
        return build_parameter(c, object->parameter);
    LLVMValueRef base =
        object->kind == ND_OBJECT_PRIVATE
            ? nd_build_add(c, nd_build_query(c, ND_QUERY_PRIVATE_MEMORY),
                           scaled_query(c, ND_QUERY_ITEM_COUNT, object->offset))
            : nd_build_add(c, nd_build_query(c, object->kind == ND_OBJECT_LOCAL ? ND_QUERY_LOCAL_MEMORY : ND_SLOT_DATA),
                           nd_i64(c, (int64_t)object->offset));
    return (fat_pointer){{base, nd_i64(c, 0), nd_i64(c, (int64_t)object->size)}};
}

static void place_objects(lowering *l) {
    nd_compilation *c = l->c;
    nd_values objects = {0};
    for (LLVMValueRef variable = LLVMGetFirstGlobal(c->module); variable; variable = LLVMGetNextGlobal(variable))
        if (LLVMGetFirstUse(variable))
            ND_PUSH(&c->arena, objects, variable);
    ND_EACH_INSTRUCTION_OF (instruction, c->function) {
        if (nd_is_object(instruction))
            ND_PUSH(&c->arena, objects, instruction);
        for (unsigned i = 0; i < nd_operand_count(instruction); i++)
            if (nd_is_kind(LLVMGetOperand(instruction, i), LLVMPointerTypeKind))
                note_use(l, instruction, i);
    }
    ND_EACH (object, objects)
        place(l, *object);
    nd_insert_at_entry(c, c->function);
    ND_EACH (object, objects) {
        placed_object *placed = place(l, *object);
        placed->start = build_start(c, &c->code->objects.items[placed->index]);
        if (placed->is_reduction)
            placed->start.field[BASE] =
                nd_build_add(c, nd_build_query(c, ND_QUERY_LOCAL_MEMORY), nd_i64(c, (int64_t)placed->reduction_offset));
        if (placed->escapes || !LLVMIsAAllocaInst(*object) || c->kernel->is_watched ||
            !nd_try_rewrite(c, ND_INTERLEAVE_ARRAYS))
            placed->granule = 0;
        nd_map_put(&l->pointers, *object, &placed->start);
    }
}

static fat_pointer lost(nd_compilation *c, LLVMValueRef address) {
    return (fat_pointer){{address, nd_i64(c, 0), nd_i64(c, 0)}};
}

static LLVMValueRef address_of(lowering *l, LLVMValueRef pointer);

static LLVMValueRef integer_of(lowering *l, LLVMValueRef value) {
    if (nd_is_kind(value, LLVMPointerTypeKind))
        return address_of(l, value);
    if (!LLVMIsAConstantExpr(value))
        return value;
    if (LLVMGetConstOpcode(value) != LLVMPtrToInt)
        nd_fail_on(l->c, value, "a constant address");
    return nd_build_reinterpret(l->c, address_of(l, LLVMGetOperand(value, 0)), LLVMTypeOf(value));
}

static fat_pointer fat(lowering *l, LLVMValueRef pointer) {
    const fat_pointer *known = nd_map_get(&l->pointers, pointer);
    if (known)
        return *known;
    // What remains are constants that derive from null or from a number.
    int64_t offset = 0;
    pointer = nd_llvm_strip_constant_offsets(l->c->module, pointer, &offset);
    bool is_number = LLVMIsAConstantExpr(pointer) && LLVMGetConstOpcode(pointer) == LLVMIntToPtr;
    LLVMValueRef zero = nd_i64(l->c, 0);
    LLVMValueRef base =
        is_number ? nd_build_reinterpret(l->c, integer_of(l, LLVMGetOperand(pointer, 0)), l->c->i64) : zero;
    return (fat_pointer){{base, nd_i64(l->c, offset), zero}};
}

static size_t private_stride(const nd_memory_object *object) {
    return ND_ROUND_UP(object->size, 8);
}

// Gives the pointer with the base of this work-item's own copy, for uses that no longer know the object.
static fat_pointer own(lowering *l, LLVMValueRef pointer) {
    fat_pointer result = fat(l, pointer);
    LLVMValueRef object = nd_provenance_of(&l->provenances, pointer).object;
    if (object && LLVMIsAAllocaInst(object)) {
        size_t stride = private_stride(&l->c->code->objects.items[place(l, object)->index]);
        result.field[BASE] = nd_build_add(l->c, result.field[BASE], scaled_query(l->c, ND_QUERY_ITEM, stride));
    }
    return result;
}

static LLVMValueRef address_of(lowering *l, LLVMValueRef pointer) {
    fat_pointer parts = own(l, pointer);
    return nd_build_add(l->c, parts.field[BASE], parts.field[OFFSET]);
}

// Gives an operand of a phi or select in the form that the result has.
static fat_pointer merged_operand(lowering *l, LLVMValueRef merge, unsigned operand) {
    LLVMValueRef pointer = LLVMGetOperand(merge, operand);
    switch (nd_provenance_of(&l->provenances, merge).kind) {
    case ND_ONE_OBJECT:
        return fat(l, pointer);
    case ND_SEVERAL_OBJECTS:
        return own(l, pointer);
    default:
        return lost(l->c, address_of(l, pointer));
    }
}

static fat_pointer lower_merge(lowering *l, LLVMValueRef merge) {
    nd_compilation *c = l->c;
    nd_provenance provenance = nd_provenance_of(&l->provenances, merge);
    fat_pointer result = provenance.object ? place(l, provenance.object)->start : lost(c, NULL), first = {0},
                second = {0};
    if (LLVMIsASelectInst(merge)) {
        first = merged_operand(l, merge, 1);
        second = merged_operand(l, merge, 2);
    }
    for (int f = 0; f < FIELDS; f++) {
        if (provenance.kind != ND_SEVERAL_OBJECTS && f != (provenance.object ? OFFSET : BASE))
            continue;
        result.field[f] = LLVMIsAPHINode(merge) ? LLVMBuildPhi(c->builder, c->i64, "")
                                                : LLVMBuildSelect(c->builder, LLVMGetOperand(merge, 0), first.field[f],
                                                                  second.field[f], "");
    }
    return result;
}

static void complete_phi(lowering *l, LLVMValueRef phi) {
    fat_pointer result = fat(l, phi);
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
        nd_insert_before(l->c, LLVMGetBasicBlockTerminator(from));
        unsigned earlier = 0; // Two edges from one block must bring the same value.
        while (LLVMGetIncomingBlock(phi, earlier) != from)
            earlier++;
        fat_pointer incoming = merged_operand(l, phi, i);
        for (int f = 0; f < FIELDS; f++)
            if (LLVMIsAPHINode(result.field[f])) {
                LLVMValueRef value = earlier < i ? LLVMGetIncomingValue(result.field[f], earlier) : incoming.field[f];
                LLVMAddIncoming(result.field[f], &value, &from, 1);
            }
    }
}

static nd_access classify(nd_compilation *c, LLVMValueRef instruction, const nd_memory_object *object,
                          bool is_reduction) {
    nd_access access = {.space = ND_SPACE_GLOBAL};
    access.kind = LLVMIsALoadInst(instruction)        ? ND_LOAD
                  : LLVMIsAStoreInst(instruction)     ? ND_STORE
                  : LLVMIsAAtomicRMWInst(instruction) ? ND_UPDATE
                                                      : ND_COMPARE_EXCHANGE;
    if (access.kind == ND_UPDATE)
        access.update = (uint8_t)LLVMGetAtomicRMWBinOp(instruction);
    if (object && object->kind == ND_OBJECT_PRIVATE)
        access.space = ND_SPACE_PRIVATE;
    else if (object && (is_reduction || object->kind == ND_OBJECT_LOCAL ||
                        (object->kind == ND_OBJECT_PARAMETER &&
                         c->kernel->signature->parameters[object->parameter].space == ND_SPACE_LOCAL)))
        access.space = ND_SPACE_LOCAL;
    // One thread runs a whole group, so only global memory changes behind its back.
    if (access.space == ND_SPACE_GLOBAL || c->kernel->is_watched) {
        access.is_atomic = access.kind > ND_STORE || LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
        access.is_volatile = LLVMGetVolatile(instruction);
    } else if (access.space == ND_SPACE_LOCAL && access.kind == ND_LOAD) {
        // Others of the group may change it between one work-item's load and the next one's.
        access.is_volatile = LLVMGetVolatile(instruction) || LLVMIsAtomic(instruction);
    }
    access.is_unchecked = c->kernel->module->bounds == ND_BOUNDS_OFF;
    return access;
}

static LLVMValueRef lower_access(lowering *l, LLVMValueRef instruction) {
    nd_compilation *c = l->c;
    LLVMValueRef pointer = LLVMGetOperand(instruction, nd_pointer_operand(instruction)), value = NULL, expected = NULL;
    nd_provenance provenance = nd_provenance_of(&l->provenances, pointer);
    const placed_object *placed = provenance.object ? place(l, provenance.object) : NULL;
    const nd_memory_object *object = placed ? &c->code->objects.items[placed->index] : NULL;
    nd_access access = classify(c, instruction, object, placed && placed->is_reduction);
    if (access.kind == ND_COMPARE_EXCHANGE)
        expected = integer_of(l, LLVMGetOperand(instruction, 1));
    if (access.kind != ND_LOAD)
        value = integer_of(l, LLVMGetOperand(instruction, expected ? 2 : 1 - nd_pointer_operand(instruction)));
    LLVMTypeRef type = LLVMTypeOf(value ? value : instruction);
    type = LLVMGetTypeKind(type) == LLVMPointerTypeKind ? c->i64 : type;
    size_t size = nd_size_of(c, type);
    if (size > 8 || nd_bits(type) != 8 * size)
        nd_fail_on(c, instruction, "an access of an odd size");
    access.location = nd_add_location(
        c, instruction, (nd_location){.object = placed ? placed->index : -1, .size = (unsigned)size, .writes = value});

    fat_pointer parts = fat(l, pointer);
    if (provenance.kind == ND_UNKNOWN_OBJECT) {
        parts = lost(c, address_of(l, pointer));
        parts.field[SIZE] = access.is_unchecked
                                ? nd_i64(c, INT64_MAX)
                                : nd_build_operation(c, value ? ND_OP_WRITABLE_BYTES_LEFT : ND_OP_BYTES_LEFT, c->i64,
                                                     &parts.field[BASE], 1);
    }
    LLVMValueRef offset = parts.field[OFFSET], displacement = offset;
    if (access.space == ND_SPACE_PRIVATE) {
        if (placed->granule)
            displacement = LLVMBuildMul(c->builder, offset, nd_build_query(c, ND_QUERY_ITEM_COUNT), "");
        displacement =
            nd_build_add(c, displacement,
                         scaled_query(c, ND_QUERY_ITEM, placed->granule ? placed->granule : private_stride(object)));
    }
    LLVMValueRef bound = nd_build_difference_or_zero(c, parts.field[SIZE], (int64_t)size - 1);
    return nd_build_access(c, access, type,
                           (LLVMValueRef[]){parts.field[BASE], displacement, offset, bound, value, expected});
}

// Replaces the uses of a pair, which are all extractions.
static void replace_pair(lowering *l, LLVMValueRef pair, LLVMValueRef first, LLVMValueRef second) {
    ND_EACH_USER (user, pair) {
        if (!LLVMIsAExtractValueInst(user))
            nd_fail_on(l->c, user, "a pair");
        LLVMReplaceAllUsesWith(user, LLVMGetIndices(user)[0] ? second : first);
        ND_PUSH(&l->c->arena, l->obsolete, user);
    }
}

// LLVM recognises overflow tests in plain arithmetic, and makes pairs of them.
static void lower_overflow_test(lowering *l, LLVMValueRef call) {
    LLVMBuilderRef b = l->c->builder;
    const char *name = nd_callee(call) + strlen("llvm.");
    bool is_signed = name[0] == 's';
    LLVMOpcode opcode = name[1] == 'a' ? LLVMAdd : name[1] == 's' ? LLVMSub : LLVMMul;
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(call, 0)),
                wide = LLVMIntTypeInContext(l->c->context, 2 * nd_bits(type));
    LLVMValueRef exact = LLVMBuildBinOp(b, opcode, LLVMBuildIntCast2(b, LLVMGetOperand(call, 0), wide, is_signed, ""),
                                        LLVMBuildIntCast2(b, LLVMGetOperand(call, 1), wide, is_signed, ""), "");
    LLVMValueRef result = LLVMBuildTrunc(b, exact, type, "");
    replace_pair(l, call, result,
                 LLVMBuildICmp(b, LLVMIntNE, exact, LLVMBuildIntCast2(b, result, wide, is_signed, ""), ""));
}

static void define(lowering *l, LLVMValueRef pointer, fat_pointer parts) {
    fat_pointer *kept = ND_NEW(&l->c->arena, fat_pointer, 1);
    *kept = parts;
    nd_map_put(&l->pointers, pointer, kept);
}

static void lower_pointer(lowering *l, LLVMValueRef pointer) {
    nd_compilation *c = l->c;
    if (nd_derived_from(pointer)) {
        fat_pointer parts = fat(l, nd_derived_from(pointer));
        if (LLVMIsAGetElementPtrInst(pointer))
            parts.field[OFFSET] = nd_build_add(c, parts.field[OFFSET], nd_llvm_build_gep_offset(c->builder, pointer));
        define(l, pointer, parts);
    } else if (LLVMIsAPHINode(pointer) || LLVMIsASelectInst(pointer)) {
        define(l, pointer, lower_merge(l, pointer));
    } else if (LLVMIsAIntToPtrInst(pointer)) {
        define(l, pointer, lost(c, nd_build_reinterpret(c, integer_of(l, LLVMGetOperand(pointer, 0)), c->i64)));
    } else if (nd_touches_memory(pointer)) {
        define(l, pointer, lost(c, lower_access(l, pointer)));
    } else if (!nd_is_object(pointer)) {
        nd_fail_on(c, pointer, "a pointer");
    }
}

// Events carry no information: a copy is complete once its work-items have passed a barrier.
static bool is_event(LLVMValueRef instruction) {
    return nd_is_kind(LLVMIsAStoreInst(instruction) ? LLVMGetOperand(instruction, 0) : instruction,
                      LLVMTargetExtTypeKind);
}

// Gives false if the instruction stays.
static bool lower(lowering *l, LLVMValueRef instruction) {
    nd_compilation *c = l->c;
    nd_insert_before(c, instruction);
    if (is_event(instruction))
        return true;
    if (LLVMIsAExtractValueInst(instruction)) // replace_pair has dealt with it.
        return false;
    if (nd_is_kind(instruction, LLVMPointerTypeKind)) {
        lower_pointer(l, instruction);
    } else if (LLVMIsAAtomicCmpXchgInst(instruction)) {
        LLVMValueRef old = lower_access(l, instruction);
        LLVMValueRef found = nd_build_reinterpret(c, old, nd_moved_type(instruction));
        if (found != old) {
            define(l, found, lost(c, old));
            ND_PUSH(&c->arena, l->obsolete, found);
        }
        replace_pair(l, instruction, found,
                     LLVMBuildICmp(c->builder, LLVMIntEQ, old, LLVMGetOperand(old, ND_ACCESS_EXPECTED), ""));
    } else if (nd_touches_memory(instruction)) {
        LLVMReplaceAllUsesWith(instruction, lower_access(l, instruction));
    } else if (LLVMIsAPtrToIntInst(instruction) || LLVMGetInstructionOpcode(instruction) == LLVMPtrToAddr) {
        LLVMValueRef address = address_of(l, LLVMGetOperand(instruction, 0));
        LLVMReplaceAllUsesWith(instruction, nd_build_reinterpret(c, address, LLVMTypeOf(instruction)));
    } else if (LLVMIsAICmpInst(instruction) && nd_is_kind(LLVMGetOperand(instruction, 0), LLVMPointerTypeKind)) {
        LLVMValueRef a = address_of(l, LLVMGetOperand(instruction, 0)),
                     b = address_of(l, LLVMGetOperand(instruction, 1));
        LLVMReplaceAllUsesWith(instruction, LLVMBuildICmp(c->builder, LLVMGetICmpPredicate(instruction), a, b, ""));
    } else if (strstr(nd_callee(instruction), ".with.overflow.")) {
        lower_overflow_test(l, instruction);
    } else {
        for (unsigned i = 0; i < nd_operand_count(instruction); i++)
            if (LLVMIsAConstantExpr(LLVMGetOperand(instruction, i)))
                LLVMSetOperand(instruction, i, integer_of(l, LLVMGetOperand(instruction, i)));
        return false;
    }
    return true;
}

void nd_lower_memory(nd_compilation *c) {
    nd_llvm_remove_unreachable_blocks(c->function);
    nd_llvm_expand_constant_expressions(c->module);
    lowering l = {c, nd_find_provenances(c), {.arena = &c->arena}, {.arena = &c->arena}, {0}};
    place_objects(&l);

    LLVMBasicBlockRef *blocks = ND_NEW(&c->arena, LLVMBasicBlockRef, LLVMCountBasicBlocks(c->function));
    size_t count = nd_llvm_reverse_post_order(c->function, blocks);
    for (size_t i = 0; i < count; i++)
        ND_EACH_INSTRUCTION (instruction, blocks[i])
            if (lower(&l, instruction))
                ND_PUSH(&c->arena, l.obsolete, instruction);
    ND_EACH (old, l.obsolete)
        if (LLVMIsAPHINode(*old) && nd_is_kind(*old, LLVMPointerTypeKind))
            complete_phi(&l, *old);
    ND_EACH (old, l.obsolete)
        nd_replace(*old, LLVMGetFirstUse(*old) ? LLVMGetPoison(LLVMTypeOf(*old)) : NULL);
}
