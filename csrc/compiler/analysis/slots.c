#include "compiler/analysis/slots.h"

#include "compiler/analysis/flow.h"

enum { MOST_FIXED_WORDS = 32 }; // Only this many words of one struct may be fixed.

static size_t slots_of(const nd_parameter *parameter) {
    switch (parameter->kind) {
    case ND_PARAMETER_POINTER:
        return ND_POINTER_SLOTS;
    case ND_PARAMETER_IMAGE:
        return ND_POINTER_SLOTS + ND_IMAGE_FIELD_COUNT;
    case ND_PARAMETER_SAMPLER:
        return 1;
    default:
        return ND_DIVIDE_UP(parameter->type->size, 8);
    }
}

void nd_lay_out_slots(nd_kernel_ir *kernel) {
    const nd_signature *signature = kernel->signature;
    kernel->first_slot = ND_NEW(&kernel->arena, size_t, signature->parameter_count);
    kernel->slot_count = ND_SLOT_PARAMETERS;
    for (size_t i = 0; i < signature->parameter_count; i++) {
        kernel->first_slot[i] = kernel->slot_count;
        kernel->slot_count += slots_of(&signature->parameters[i]);
    }
    kernel->policy = ND_NEW(&kernel->arena, nd_slot_policy, kernel->slot_count);
}

// Knowing a float rarely helps, and people vary them.
static bool holds_integers(const nd_type *type) {
    for (size_t i = 0; type->fields && i < type->count; i++)
        if (holds_integers(type->fields[i].type))
            return true;
    return type->element ? holds_integers(type->element) : !type->fields && type->kind != ND_TYPE_FLOAT;
}

static void choose_for_parameter(const nd_parameter *parameter, nd_slot_policy *policy, const bool *is_asked) {
    switch (parameter->kind) {
    case ND_PARAMETER_POINTER:
        policy[ND_POINTER_BASE] = parameter->space == ND_SPACE_LOCAL ? ND_FIX_IF_STABLE : ND_FIX_NEVER;
        policy[ND_POINTER_SIZE] = ND_FIX_IF_STABLE;
        policy[ND_POINTER_START] = ND_FIX_IF_ZERO;
        break;
    case ND_PARAMETER_IMAGE:
        for (size_t i = ND_POINTER_SIZE; i < slots_of(parameter); i++)
            policy[i] = ND_FIX_IF_STABLE;
        policy[ND_POINTER_SLOTS + ND_IMAGE_CHANNEL_ORDER] = ND_FIX_ALWAYS;
        policy[ND_POINTER_SLOTS + ND_IMAGE_CHANNEL_TYPE] = ND_FIX_ALWAYS;
        break;
    case ND_PARAMETER_SAMPLER:
        policy[0] = ND_FIX_ALWAYS;
        break;
    default:
        for (size_t i = 0; i < ND_MIN(slots_of(parameter), MOST_FIXED_WORDS); i++)
            policy[i] = is_asked[i] && holds_integers(parameter->type) ? ND_FIX_IF_STABLE : ND_FIX_NEVER;
    }
}

static bool asks_about(const bool *is_asked, size_t query) {
    return is_asked[query] || is_asked[query + 1] || is_asked[query + 2];
}

static bool ignores_groups(const nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (instruction, c->function)
        if (nd_query_of(instruction) >= ND_QUERY_LOCAL_ID && nd_query_of(instruction) < ND_QUERY_LOCAL_SIZE + 3)
            return false;
    return !c->kernel->signature->uses_barriers && !c->kernel->signature->uses_local_memory && !c->kernel->may_wait;
}

bool nd_variant_is_flat(const nd_compilation *c) {
    return c->kernel->is_flat || (nd_is_tuned(c) && nd_has_fixed_groups(c) && ignores_groups(c));
}

// Tells whether the value decides how far apart work-items' addresses are: an address combines it with an id by more
// than a sum. `by_id` holds the values that depend on an id, and `to_address` those that an address depends on.
static bool shapes_addresses(LLVMValueRef value, const nd_map *by_id, const nd_map *to_address, int depth) {
    ND_EACH_USER (user, value) {
        LLVMOpcode opcode = nd_opcode(user);
        if (!nd_map_get(to_address, user) || !nd_is_kind(user, LLVMIntegerTypeKind))
            continue;
        if (nd_map_get(by_id, user)
                ? (LLVMIsABinaryOperator(user) || nd_is_division(opcode)) && opcode != LLVMAdd && opcode != LLVMSub
                : depth < ND_DEEPEST_EXPRESSION && shapes_addresses(user, by_id, to_address, depth + 1))
            return true;
    }
    return false;
}

static void find_strides(nd_compilation *c, nd_kernel_ir *kernel, const nd_flow *flow) {
    nd_map by_id = {.arena = &c->arena}, to_address = by_id;
    nd_values pending = {0};
    ND_EACH (block, flow->blocks)
        ND_EACH_INSTRUCTION (instruction, (*block)->ref) {
            bool depends =
                nd_query_of(instruction) >= ND_QUERY_GLOBAL_ID && nd_query_of(instruction) < ND_QUERY_GROUP_ID;
            for (unsigned i = 0; i < nd_operand_count(instruction) && !LLVMIsALoadInst(instruction); i++)
                depends |= nd_map_get(&by_id, LLVMGetOperand(instruction, i)) != NULL;
            if (depends)
                nd_map_put(&by_id, instruction, instruction);
            if (LLVMIsAGetElementPtrInst(instruction))
                ND_PUSH(&c->arena, pending, instruction);
        }
    while (pending.count) {
        LLVMValueRef value = pending.items[--pending.count];
        if (!LLVMIsAInstruction(value) || LLVMIsALoadInst(value) || nd_map_get(&to_address, value))
            continue;
        nd_map_put(&to_address, value, value);
        for (unsigned i = 0; i < nd_operand_count(value); i++)
            ND_PUSH(&c->arena, pending, LLVMGetOperand(value, i));
    }
    ND_EACH_INSTRUCTION_OF (query, c->function)
        if (nd_query_of(query) >= ND_SLOT_PARAMETERS && kernel->policy[nd_query_of(query)] == ND_FIX_IF_STABLE &&
            shapes_addresses(query, &by_id, &to_address, 0))
            kernel->policy[nd_query_of(query)] = ND_FIX_IF_RECURRING;
}

void nd_choose_slot_policies(nd_compilation *c, nd_kernel_ir *kernel) {
    const nd_signature *signature = kernel->signature;
    bool *is_asked = ND_NEW(&c->arena, bool, kernel->slot_count);
    const nd_flow *flow = nd_flow_create(c, c->function);
    ND_EACH (block, flow->blocks) {
        kernel->has_loops |= (*block)->loop != NULL;
        ND_EACH_INSTRUCTION (instruction, (*block)->ref) {
            kernel->instruction_count++;
            if (nd_query_of(instruction) >= 0)
                is_asked[nd_query_of(instruction)] = true;
        }
    }
    kernel->is_flat = ignores_groups(c);
    kernel->needs_local_size = !kernel->is_flat || asks_about(is_asked, ND_QUERY_ENQUEUED_LOCAL_SIZE) ||
                               asks_about(is_asked, ND_QUERY_GROUP_COUNT);

    nd_slot_policy *policy = kernel->policy;
    for (size_t slot = 0; slot <= ND_QUERY_DIMENSIONS; slot++) {
        bool shapes_the_loops =
            slot < ND_QUERY_ENQUEUED_LOCAL_SIZE || (!kernel->is_flat && slot != ND_QUERY_DIMENSIONS);
        policy[slot] = is_asked[slot] || shapes_the_loops ? ND_FIX_IF_STABLE : ND_FIX_NEVER;
    }
    for (size_t d = 0; d < 3; d++)
        policy[ND_QUERY_GLOBAL_OFFSET + d] = ND_FIX_IF_ZERO;
    policy[ND_SLOT_UNEVEN] = kernel->is_flat ? ND_FIX_NEVER : ND_FIX_IF_STABLE;
    policy[ND_SLOT_OVERLAPS] = policy[ND_SLOT_SHARED_WITH_HOST] = ND_FIX_IF_STABLE;
    for (size_t i = 0; i < signature->parameter_count; i++)
        choose_for_parameter(&signature->parameters[i], &policy[kernel->first_slot[i]],
                             &is_asked[kernel->first_slot[i]]);
    find_strides(c, kernel, flow);
}
