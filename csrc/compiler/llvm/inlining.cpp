// No fault may be folded away before the back end has given it a meaning. So pruning works out integers, but replaces
// no instruction other than a branch.
#include "compiler/llvm/inlining.h"

#include "compiler/llvm/call_copier.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace {

constexpr size_t LEAST_GROWTH = 1000; // Fewer instructions than this are quicker to copy than to avoid.

bool may_be_read_unset(const AllocaInst *variable, const DominatorTree &dominators) {
    Type *type = variable->getAllocatedType();
    if (!type->isIntOrIntVectorTy() && !type->isFPOrFPVectorTy())
        return false;
    const StoreInst *first = nullptr;
    for (const User *user : variable->users())
        if (const auto *store = dyn_cast<StoreInst>(user); store && (!first || dominators.dominates(store, first)))
            first = store;
    return any_of(variable->users(), [&](const User *user) {
        return isa<LoadInst>(user) && (!first || !dominators.dominates(first, cast<LoadInst>(user)));
    });
}

void promote_variables(Function &body) {
    DominatorTree dominators(body);
    // Promoting a pointer may free the variable that it pointed to.
    for (;;) {
        SmallVector<AllocaInst *> variables;
        for (Instruction &instruction : body.getEntryBlock())
            if (auto *variable = dyn_cast<AllocaInst>(&instruction);
                variable && isAllocaPromotable(variable) && !may_be_read_unset(variable, dominators))
                variables.push_back(variable);
        if (variables.empty())
            return;
        PromoteMemToReg(variables, dominators);
    }
}

// Propagates integer constants along the edges that can be taken, in one pass. What a loop changes is unknown.
class BranchFolder {
    DenseMap<const Value *, ConstantInt *> known;
    SmallPtrSet<const BasicBlock *, 32> dead;

    ConstantInt *value_of(Value *value) const {
        return isa<ConstantInt>(value) ? cast<ConstantInt>(value) : known.lookup(value);
    }

    ConstantInt *merge(const PHINode &phi) const {
        ConstantInt *common = nullptr;
        for (const Use &incoming : phi.incoming_values()) {
            if (dead.contains(phi.getIncomingBlock(incoming)))
                continue;
            ConstantInt *value = value_of(incoming);
            if (!value || (common && value != common))
                return nullptr;
            common = value;
        }
        return common;
    }

    // LLVM gives poison, and so no integer, for an operation that has no meaning until the back end gives it one.
    ConstantInt *evaluate(Instruction &instruction) const {
        if (auto *phi = dyn_cast<PHINode>(&instruction))
            return merge(*phi);
        if (!isa<BinaryOperator, ICmpInst, CastInst, SelectInst>(instruction))
            return nullptr;
        SmallVector<Constant *, 3> operands;
        for (Value *operand : instruction.operands())
            if (!operands.emplace_back(value_of(operand)))
                return nullptr;
        return dyn_cast_or_null<ConstantInt>(
            ConstantFoldInstOperands(&instruction, operands, instruction.getDataLayout()));
    }

    bool fold_terminator(BasicBlock &block) {
        Instruction &last = *block.getTerminator();
        ConstantInt *condition = last.getNumSuccessors() > 1 ? value_of(last.getOperand(0)) : nullptr;
        if (!condition)
            return false;
        // The phis stay, even with one value left, since `known` may refer to them.
        BasicBlock *taken = isa<SwitchInst>(last) ? cast<SwitchInst>(last).findCaseValue(condition)->getCaseSuccessor()
                                                  : last.getSuccessor(condition->isZero());
        bool is_kept = false;
        for (BasicBlock *successor : successors(&block))
            if (successor != taken || std::exchange(is_kept, true))
                successor->removePredecessor(&block, true);
        ReplaceInstWithInst(&last, BranchInst::Create(taken));
        return true;
    }

  public:
    // Returns whether any branch was folded. All blocks must be reachable.
    bool run(Function &function) {
        bool has_folded = false;
        for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function)) {
            if (!block->isEntryBlock() &&
                all_of(predecessors(block), [&](auto *from) { return dead.contains(from); })) {
                dead.insert(block);
                continue;
            }
            for (Instruction &instruction : *block)
                if (ConstantInt *value = evaluate(instruction))
                    known[&instruction] = value;
            has_folded |= fold_terminator(*block);
        }
        return has_folded;
    }
};

// Returns how many instructions went with the blocks.
size_t drop_unreachable_blocks(Function &function) {
    size_t before = function.getInstructionCount();
    return EliminateUnreachableBlocks(function) ? before - function.getInstructionCount() : 0;
}

// Returns how many instructions proved dead. With them may go what kept a variable in memory, or a loop alive.
size_t prune(Function &function) {
    constexpr int MOST_ROUNDS = 8;
    size_t dead = drop_unreachable_blocks(function);
    promote_variables(function);
    for (int round = 0; round < MOST_ROUNDS && BranchFolder().run(function); round++) {
        dead += drop_unreachable_blocks(function);
        for (BasicBlock &block : function)
            if (block.getSinglePredecessor())
                FoldSingleEntryPHINodes(&block);
        promote_variables(function);
    }
    return dead;
}

// The last call comes first, so that each split of a block moves few instructions.
class Calls {
    DenseMap<const Function *, size_t> sizes;
    bool prunes_callees;

  public:
    explicit Calls(bool prunes_callees) : prunes_callees(prunes_callees) {}

    std::vector<CallBase *> list;
    size_t callee_size = 0;

    void add(Value *value) {
        auto *call = dyn_cast<CallBase>(value);
        Function *callee = call ? call->getCalledFunction() : nullptr;
        if (!callee || callee->isDeclaration())
            return;
        size_t &size = sizes[callee];
        if (!size && prunes_callees)
            prune(*callee);
        size = size ? size : callee->getInstructionCount();
        callee_size += size;
        list.push_back(call);
    }

    std::vector<CallBase *> take() {
        callee_size = 0;
        return std::exchange(list, {});
    }

    void find_in(Function &function) {
        take();
        for (BasicBlock &block : reverse(function))
            for (Instruction &instruction : reverse(block))
                add(&instruction);
    }
};

} // namespace

// Each round inlines one level of calls. Pruning reads the whole function, so it waits until that is about to double.
nd_inlining nd_llvm_inline_calls(LLVMValueRef function, bool are_builtins, size_t limit, size_t *size) {
    Function &body = *unwrap<Function>(function);
    *size = body.getInstructionCount();
    size_t next_pruning = *size + LEAST_GROWTH;
    Calls calls(!are_builtins);
    for (calls.find_in(body); !calls.list.empty();) {
        if (*size + calls.callee_size > std::min(next_pruning, limit)) {
            *size -= std::min(*size, prune(body));
            next_pruning = *size + std::max<size_t>(body.getInstructionCount(), LEAST_GROWTH);
            calls.find_in(body);
        }
        *size += calls.callee_size;
        if (*size > limit)
            return ND_INLINING_TOO_LARGE;
        for (CallBase *call : calls.take()) {
            InlineFunctionInfo inlined;
            if (!are_builtins)
                inlined.InlinedCallSites = nd_copy_callee(*call);
            else if (!InlineFunction(*call, inlined, false, nullptr, false).isSuccess())
                return ND_INLINING_FAILED;
            for (CallBase *inner : reverse(inlined.InlinedCallSites))
                calls.add(inner);
        }
    }
    *size -= std::min(*size, prune(body));
    return *size > limit ? ND_INLINING_TOO_LARGE : ND_INLINED;
}

void nd_llvm_promote_variables(LLVMValueRef function) {
    EliminateUnreachableBlocks(*unwrap<Function>(function));
    promote_variables(*unwrap<Function>(function));
}
