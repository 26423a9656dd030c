// Clang makes a constant of `int *sides[] = {a, b}` even if `a` is in local memory or comes from the launch. Such a
// *holder* cannot lie in the program's data, so each work-item fills a copy of its own.
#include "compiler/frontend/data.h"

#include "compiler/ir/operations.h"
#include "compiler/llvm/rewrite.h"

#include <llvm-c/DebugInfo.h>

typedef struct {
    nd_frontend *frontend;
    nd_map depends; // the constants whose values only a launch knows
    nd_values holders;
} search;

static bool comes_from_launch(LLVMValueRef variable) {
    return nd_space_of(variable) == ND_SPACE_LOCAL ||
           (LLVMIsDeclaration(variable) &&
            !strncmp(nd_name_of(variable), ND_PARAMETER_PREFIX, strlen(ND_PARAMETER_PREFIX)));
}

static void mark_users(search *s, LLVMValueRef constant) {
    nd_map_put(&s->depends, constant, constant);
    ND_EACH_USER (user, constant) {
        if (!LLVMIsAConstant(user) || nd_map_get(&s->depends, user))
            continue;
        if (LLVMIsAGlobalVariable(user))
            ND_PUSH(&s->frontend->scratch, s->holders, user);
        mark_users(s, user);
    }
}

// Returns an instruction that may write through the pointer or lets it escape, or NULL if there is none.
static LLVMValueRef find_change(nd_frontend *f, LLVMValueRef pointer) {
    ND_EACH_USER (user, pointer) {
        if (LLVMIsALoadInst(user) || (LLVMIsAMemIntrinsic(user) && LLVMGetOperand(user, 0) != pointer))
            continue;
        LLVMValueRef change = !LLVMIsAInstruction(user)          ? nd_find_use(f, user)
                              : nd_derived_from(user) == pointer ? find_change(f, user)
                                                                 : user;
        if (change)
            return change;
    }
    return NULL;
}

static void check_unchanged(nd_frontend *f, LLVMValueRef holder) {
    bool is_constant = LLVMIsGlobalConstant(holder) || nd_space_of(holder) == ND_SPACE_CONSTANT;
    LLVMValueRef change = is_constant ? NULL : find_change(f, holder);
    if (change)
        nd_frontend_error(f, change,
                          "'%s' outlives a launch and may change here, but starts with an address that holds for only "
                          "one launch. Make it const, or a variable of the kernel",
                          nd_variable_name(f, holder));
}

static void fill(search *s, LLVMValueRef place, LLVMValueRef value) {
    nd_frontend *f = s->frontend;
    LLVMTypeRef type = LLVMTypeOf(value);
    if (!nd_is_kind(value, LLVMStructTypeKind) && !nd_is_kind(value, LLVMArrayTypeKind)) {
        LLVMSetAlignment(LLVMBuildStore(f->builder, value, place), 1);
    } else if (!nd_map_get(&s->depends, value)) {
        LLVMValueRef part = LLVMAddGlobalInAddressSpace(f->ir, type, "", ND_SPACE_CONSTANT);
        LLVMSetInitializer(part, value);
        LLVMSetGlobalConstant(part, true);
        LLVMSetLinkage(part, LLVMPrivateLinkage);
        LLVMBuildMemCpy(f->builder, place, 1, part, 1,
                        nd_constant(LLVMInt64TypeInContext(f->context), (int64_t)LLVMABISizeOfType(f->layout, type)));
    } else {
        LLVMTypeRef index = LLVMInt32TypeInContext(f->context);
        for (unsigned i = 0; i < nd_operand_count(value); i++)
            fill(s,
                 LLVMBuildGEP2(f->builder, type, place, ND_ARGUMENTS(nd_constant(index, 0), nd_constant(index, i)), ""),
                 LLVMGetOperand(value, i));
    }
}

// Every copy exists before any is filled, which happens just before `start`, so holders may refer to each other.
static LLVMValueRef make_copy(search *s, LLVMValueRef holder, LLVMValueRef start, LLVMValueRef user) {
    nd_frontend *f = s->frontend;
    LLVMPositionBuilderBefore(f->builder, LLVMGetFirstInstruction(LLVMGetInstructionParent(start)));
    LLVMValueRef copy = LLVMBuildAlloca(f->builder, LLVMGlobalGetValueType(holder), nd_variable_name(f, holder));
    LLVMSetAlignment(copy, ND_MAX(LLVMGetAlignment(copy), LLVMGetAlignment(holder)));
    LLVMValueRef address = LLVMBuildPointerCast(f->builder, copy, LLVMTypeOf(holder), "");
    LLVMPositionBuilderBefore(f->builder, start);
    LLVMSetCurrentDebugLocation2(f->builder, LLVMInstructionGetDebugLoc(user));
    fill(s, copy, LLVMGetInitializer(holder));
    return address;
}

// Returns false if the kernel refers to no holder. The copies that this makes may refer to more.
static bool use_copies(search *s, LLVMValueRef kernel, LLVMValueRef start, nd_map *copies) {
    bool has_changed = false;
    ND_EACH_INSTRUCTION_OF (instruction, kernel)
        for (unsigned i = 0; i < nd_operand_count(instruction); i++) {
            LLVMValueRef holder = LLVMIsAGlobalVariable(LLVMGetOperand(instruction, i));
            if (!holder || !nd_map_get(&s->depends, holder) || comes_from_launch(holder))
                continue;
            if (!nd_map_get(copies, holder))
                nd_map_put(copies, holder, make_copy(s, holder, start, instruction));
            LLVMSetOperand(instruction, i, nd_map_get(copies, holder));
            has_changed = true;
        }
    return has_changed;
}

void nd_initialise_at_launch(nd_frontend *f) {
    search s = {.frontend = f, .depends = {.arena = &f->scratch}};
    for (LLVMValueRef variable = LLVMGetFirstGlobal(f->ir); variable; variable = LLVMGetNextGlobal(variable))
        if (comes_from_launch(variable))
            mark_users(&s, variable);
    if (!s.holders.count)
        return;
    nd_llvm_expand_constant_expressions(f->ir);
    ND_EACH (holder, s.holders)
        check_unchanged(f, *holder);
    ND_EACH (kernel, f->kernels) {
        nd_map copies = {.arena = &f->scratch};
        LLVMValueRef start = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(*kernel));
        while (use_copies(&s, *kernel, start, &copies))
            nd_llvm_expand_constant_expressions(f->ir);
    }
    ND_EACH (holder, s.holders)
        LLVMSetInitializer(*holder, LLVMConstNull(LLVMGlobalGetValueType(*holder)));
}
