#include "compiler/llvm/rewrite.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/CycleInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

LLVMBasicBlockRef nd_llvm_split_block(LLVMValueRef first) {
    auto *instruction = unwrap<Instruction>(first);
    return wrap(instruction->getParent()->splitBasicBlock(instruction));
}

LLVMBasicBlockRef nd_llvm_split_edge(LLVMBasicBlockRef from, LLVMBasicBlockRef to) {
    return wrap(SplitBlockPredecessors(unwrap(to), {unwrap(from)}, ""));
}

void nd_llvm_copy_blocks(LLVMBasicBlockRef *blocks, size_t block_count, LLVMValueRef *values, size_t value_count,
                         LLVMBasicBlockRef was, LLVMBasicBlockRef now) {
    ValueToValueMapTy map;
    SmallVector<BasicBlock *> copies;
    map[unwrap(was)] = unwrap(now);
    for (LLVMBasicBlockRef &block : MutableArrayRef(blocks, block_count)) {
        copies.push_back(CloneBasicBlock(unwrap(block), map, "", unwrap(block)->getParent()));
        map[unwrap(block)] = copies.back();
        block = wrap(copies.back());
    }
    remapInstructionsInBlocks(copies, map);
    for (LLVMValueRef &value : MutableArrayRef(values, value_count))
        if (Value *copy = map.lookup(unwrap(value)))
            value = wrap(copy);
}

void nd_llvm_copy_reachable(LLVMBasicBlockRef start, LLVMValueRef to) {
    Function &from = *unwrap(start)->getParent();
    IRBuilder<> entry(BasicBlock::Create(from.getContext(), "", unwrap<Function>(to)));
    ValueToValueMapTy copies;
    // LLVM's pruning clone leaves dangling values when it starts inside a loop.
    SmallVector<BasicBlock *> blocks;
    for (BasicBlock *block : depth_first(unwrap(start)))
        copies[block] = blocks.emplace_back(CloneBasicBlock(block, copies, "", unwrap<Function>(to)));
    for (const Instruction &variable : from.getEntryBlock())
        if (isa<AllocaInst>(variable) && !copies.count(&variable))
            copies[&variable] = entry.Insert(variable.clone());
        else if (isa<AllocaInst>(variable))
            cast<Instruction>(copies[&variable])->moveBefore(*entry.GetInsertBlock(), entry.GetInsertPoint());
    for (BasicBlock *block : blocks)
        for (PHINode &phi : block->phis())
            phi.removeIncomingValueIf([&](unsigned i) { return !copies.count(phi.getIncomingBlock(i)); }, false);
    remapInstructionsInBlocks(blocks, copies);
    entry.CreateBr(cast<BasicBlock>(copies[unwrap(start)]));
}

size_t nd_llvm_irreducible_entries(LLVMValueRef function, LLVMBasicBlockRef *entries) {
    CycleInfo cycles;
    cycles.compute(*unwrap<Function>(function));
    for (const Cycle *outermost : cycles.toplevel_cycles())
        for (const Cycle *cycle : depth_first(outermost))
            if (!cycle->isReducible())
                return transform(cycle->entries(), entries, [](BasicBlock *block) { return wrap(block); }) - entries;
    return 0;
}

void nd_llvm_remove_unreachable_blocks(LLVMValueRef function) {
    removeUnreachableBlocks(*unwrap<Function>(function));
}

void nd_llvm_fold_constant_operands(LLVMValueRef function) {
    for (BasicBlock &block : *unwrap<Function>(function))
        for (Instruction &instruction : block)
            for (Use &operand : instruction.operands())
                if (auto *expression = dyn_cast<ConstantExpr>(operand);
                    expression && !expression->getType()->isPointerTy())
                    operand.set(ConstantFoldConstant(expression, block.getDataLayout()));
}

void nd_llvm_expand_constant_expressions(LLVMModuleRef module) {
    SmallVector<Constant *> variables;
    for (GlobalVariable &variable : unwrap(module)->globals())
        variables.push_back(&variable);
    convertUsersOfConstantsToInstructions(variables);
}

LLVMValueRef nd_llvm_build_gep_offset(LLVMBuilderRef builder, LLVMValueRef gep) {
    auto *instruction = unwrap<Instruction>(gep);
    return wrap(emitGEPOffset(unwrap(builder), instruction->getDataLayout(), instruction, /*NoAssumptions=*/true));
}

bool nd_llvm_constant_offset(LLVMValueRef gep, int64_t *offset) {
    const auto *instruction = unwrap<GetElementPtrInst>(gep);
    APInt sum(64, 0);
    bool is_constant = instruction->accumulateConstantOffset(instruction->getDataLayout(), sum);
    *offset = sum.getSExtValue();
    return is_constant;
}

LLVMValueRef nd_llvm_strip_constant_offsets(LLVMModuleRef module, LLVMValueRef pointer, int64_t *offset) {
    APInt sum(64, 0);
    Value *base = unwrap(pointer)->stripAndAccumulateConstantOffsets(unwrap(module)->getDataLayout(), sum, true);
    *offset += sum.getSExtValue();
    return wrap(base);
}

void nd_llvm_drop_poison_flags(LLVMValueRef instruction) {
    unwrap<Instruction>(instruction)->dropPoisonGeneratingAnnotations();
}

void nd_llvm_keep_common_promises(LLVMValueRef instruction, LLVMValueRef other) {
    unwrap<Instruction>(instruction)->andIRFlags(unwrap(other));
}

bool nd_llvm_is_same_operation(LLVMValueRef a, LLVMValueRef b) {
    return unwrap<Instruction>(a)->isSameOperationAs(unwrap<Instruction>(b));
}

bool nd_llvm_has_effects(LLVMValueRef instruction) {
    return unwrap<Instruction>(instruction)->mayHaveSideEffects() ||
           unwrap<Instruction>(instruction)->mayReadFromMemory();
}

void nd_llvm_clear_fast_math_flags(LLVMValueRef instruction) {
    unwrap<Instruction>(instruction)->copyFastMathFlags(FastMathFlags());
}
