// The state of one run of the pipeline, and the small helpers over LLVM's C API that all its steps use.
#pragma once

#include "compiler/kernel.h"
#include "compiler/llvm/facts.h"

#include "base/map.h"
#include "base/numbers.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

typedef struct {
    const nd_kernel_ir *kernel;
    const nd_request *request; // NULL while the kernel is being prepared
    nd_code *code;
    nd_arena arena;
    jmp_buf on_failure;
    nd_failure *failure;

    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMModuleRef scalar, vector; // code for one work-item, and what is generated from it
    LLVMModuleRef module;         // the one of those that is being written
    LLVMValueRef function;        // the kernel in `scalar`
    bool is_flat;                 // this variant cannot tell one group from another
    bool has_barriers;            // the kernel's own, or those that keep a loop in step
    LLVMTargetMachineRef machine;
    LLVMTypeRef i1, i8, i32, i64, pointer, nothing;
    ND_LIST(nd_llvm_facts *) facts; // kept here so that a failure frees them
} nd_compilation;

typedef ND_LIST(LLVMValueRef) nd_values;

enum { ND_LOCAL_ADDRESS_SPACE = 3 };

_Noreturn void nd_fail(nd_compilation *c, const char *format, ...) __attribute__((format(printf, 2, 3)));
_Noreturn void nd_fail_on(nd_compilation *c, LLVMValueRef unsupported);

// These allow the current instruction to be erased, and skip what is inserted just after it.
#define ND_EACH_BLOCK(block, function)                                                                                 \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; (block) = LLVMGetNextBasicBlock(block))
#define ND_EACH_INSTRUCTION(instruction, block)                                                                        \
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block), instruction##_next;                                \
         (instruction) && (instruction##_next = LLVMGetNextInstruction(instruction), true);                            \
         (instruction) = instruction##_next)
#define ND_EACH_INSTRUCTION_OF(instruction, function)                                                                  \
    ND_EACH_BLOCK (instruction##_block, function)                                                                      \
        ND_EACH_INSTRUCTION (instruction, instruction##_block)
#define ND_EACH_USER(user, value)                                                                                      \
    for (LLVMValueRef user = (LLVMValueRef)LLVMGetFirstUse(value), user##_use = user;                                  \
         user##_use && ((user) = LLVMGetUser((LLVMUseRef)user##_use));                                                 \
         user##_use = (LLVMValueRef)LLVMGetNextUse((LLVMUseRef)user##_use))

#define ND_ARGUMENTS(...) (LLVMValueRef[]){__VA_ARGS__}, (unsigned)ND_COUNT(((LLVMValueRef[]){__VA_ARGS__}))

// Runs LLVM's passes, given as text, on the module that is being written.
void nd_run_passes(nd_compilation *c, const char *passes);
nd_llvm_facts *nd_facts(nd_compilation *c, LLVMValueRef function);
void nd_forget_facts(nd_compilation *c);

LLVMValueRef nd_i32(nd_compilation *c, int64_t value);
LLVMValueRef nd_i64(nd_compilation *c, int64_t value);
// Of an integer type, or in each lane of a vector of them; truncated to fit.
LLVMValueRef nd_constant(LLVMTypeRef type, int64_t value);
bool nd_is_constant(LLVMValueRef value, int64_t *signed_value);

bool nd_is_kind(LLVMValueRef value, LLVMTypeKind kind);
unsigned nd_bits(LLVMTypeRef type); // of a scalar, or of a vector's element
size_t nd_size_of(nd_compilation *c, LLVMTypeRef type);
// Of a vector, an array or a struct.
unsigned nd_member_count(LLVMTypeRef type);
LLVMTypeRef nd_member_type(LLVMTypeRef type, unsigned index);
const char *nd_name_of(LLVMValueRef value);

// "" for all but a call.
const char *nd_callee(LLVMValueRef instruction);
bool nd_calls(LLVMValueRef instruction, const char *prefix);
// Without a call's callee.
unsigned nd_operand_count(LLVMValueRef instruction);

// New instructions take the line of `instruction`.
void nd_insert_before(nd_compilation *c, LLVMValueRef instruction);
// And after any phis that follow it.
void nd_insert_after(nd_compilation *c, LLVMValueRef instruction);
void nd_insert_at_entry(nd_compilation *c, LLVMValueRef function);
void nd_replace(LLVMValueRef instruction, LLVMValueRef replacement);
LLVMBasicBlockRef nd_new_block(nd_compilation *c, const char *name);

typedef enum { ND_SPECULATABLE, ND_PURE, ND_READS, ND_WRITES } nd_effects;

// Declares the function on first use. Its name gains the types, so one name serves them all.
LLVMValueRef nd_build_call(nd_compilation *c, const char *name, nd_effects effects, LLVMTypeRef result,
                           LLVMValueRef *arguments, unsigned count);
// For an intrinsic that is overloaded on the type of its first argument alone.
LLVMValueRef nd_build_intrinsic(nd_compilation *c, const char *name, LLVMValueRef *arguments, unsigned count);
LLVMValueRef nd_build_overloaded(nd_compilation *c, unsigned id, LLVMTypeRef *types, unsigned type_count,
                                 LLVMValueRef *arguments, unsigned count);
unsigned nd_intrinsic_id(const char *name);

// The same bits, as another scalar type: integers are zero-extended or truncated on the way.
LLVMValueRef nd_build_reinterpret(nd_compilation *c, LLVMValueRef value, LLVMTypeRef type);
// For integers of more than 64 bits, which memory holds as two words.
LLVMValueRef nd_build_half(nd_compilation *c, LLVMValueRef wide, unsigned index);
LLVMValueRef nd_build_from_halves(nd_compilation *c, const LLVMValueRef halves[2], LLVMTypeRef type);
LLVMValueRef nd_build_difference_or_zero(nd_compilation *c, LLVMValueRef natural, int64_t less);
LLVMValueRef nd_build_offset(nd_compilation *c, LLVMValueRef pointer, LLVMValueRef bytes);
LLVMValueRef nd_build_phi(nd_compilation *c, LLVMValueRef first, LLVMBasicBlockRef from_first, LLVMValueRef second,
                          LLVMBasicBlockRef from_second);
LLVMValueRef nd_incoming_value(LLVMValueRef phi, LLVMBasicBlockRef from);
// For where no value is needed: zero, unless the type has none.
LLVMValueRef nd_any_value(LLVMTypeRef type);
// NULL if there is none.
LLVMValueRef nd_metadata(nd_compilation *c, LLVMValueRef instruction, const char *kind);
void nd_set_metadata(nd_compilation *c, LLVMValueRef instruction, const char *kind, LLVMValueRef *items,
                     unsigned count);
void nd_add_attribute(nd_compilation *c, LLVMValueRef function, const char *name, uint64_t value);
