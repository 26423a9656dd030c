#include "compiler/llvm/facts.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LazyValueInfo.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

#include <new>

using namespace llvm;

struct nd_llvm_facts {
    DominatorTree dominators;
    LoopInfo loops;
    AssumptionCache assumptions;
    TargetLibraryInfoImpl library_table;
    TargetLibraryInfo library;
    ScalarEvolution evolution;
    LazyValueInfo values;

    explicit nd_llvm_facts(Function &function)
        : dominators(function), loops(dominators), assumptions(function),
          library_table(function.getParent()->getTargetTriple()), library(library_table),
          evolution(function, library, assumptions, dominators, loops),
          values(&assumptions, &function.getDataLayout()) {}
};

nd_llvm_facts *nd_llvm_facts_create(LLVMValueRef function) {
    return new (std::nothrow) nd_llvm_facts(*unwrap<Function>(function));
}

void nd_llvm_facts_destroy(nd_llvm_facts *facts) {
    delete facts;
}

size_t nd_llvm_reverse_post_order(LLVMValueRef function, LLVMBasicBlockRef *blocks) {
    size_t count = 0;
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(unwrap<Function>(function)))
        blocks[count++] = wrap(block);
    return count;
}

LLVMBasicBlockRef nd_llvm_immediate_dominator(nd_llvm_facts *facts, LLVMBasicBlockRef block) {
    const DomTreeNode *node = facts->dominators.getNode(unwrap(block))->getIDom();
    return node ? wrap(node->getBlock()) : nullptr;
}

LLVMBasicBlockRef nd_llvm_loop_header(nd_llvm_facts *facts, LLVMBasicBlockRef block) {
    const Loop *loop = facts->loops.getLoopFor(unwrap(block));
    return loop ? wrap(loop->getHeader()) : nullptr;
}

unsigned nd_llvm_max_trip_count(nd_llvm_facts *facts, LLVMBasicBlockRef header) {
    return facts->evolution.getSmallConstantMaxTripCount(facts->loops.getLoopFor(unwrap(header)));
}

unsigned nd_llvm_exact_trip_count(nd_llvm_facts *facts, LLVMBasicBlockRef header) {
    return facts->evolution.getSmallConstantTripCount(facts->loops.getLoopFor(unwrap(header)));
}

int64_t nd_llvm_step(nd_llvm_facts *facts, LLVMValueRef value, LLVMBasicBlockRef header) {
    // The step is only a hint, so a narrow index may be taken not to wrap.
    const Loop *loop = facts->loops.getLoopFor(unwrap(header));
    PredicatedScalarEvolution hopeful(facts->evolution, *const_cast<Loop *>(loop));
    const SCEVAddRecExpr *recurrence = hopeful.getAsAddRec(unwrap(value));
    const auto *step =
        recurrence && recurrence->getLoop() == loop ? dyn_cast<SCEVConstant>(recurrence->getOperand(1)) : nullptr;
    return step ? step->getAPInt().getSExtValue() : 0;
}

static LLVMValueRef expand(nd_llvm_facts *facts, const SCEV *expression, LLVMValueRef place) {
    SCEVExpander expander(facts->evolution, "");
    bool can_expand = !isa<SCEVCouldNotCompute>(expression) && expression->getType()->getScalarSizeInBits() <= 64 &&
                      expander.isSafeToExpandAt(expression, unwrap<Instruction>(place));
    return can_expand ? wrap(expander.expandCodeFor(expression, nullptr, unwrap<Instruction>(place))) : nullptr;
}

LLVMValueRef nd_llvm_build_last_iteration(nd_llvm_facts *facts, LLVMBasicBlockRef header, LLVMValueRef place) {
    const Loop *loop = facts->loops.getLoopFor(unwrap(header));
    return expand(facts, facts->evolution.getExitCount(loop, loop->getLoopLatch()), place);
}

LLVMValueRef nd_llvm_build_start(nd_llvm_facts *facts, LLVMValueRef value, LLVMBasicBlockRef header, LLVMValueRef place,
                                 int64_t *step) {
    const auto *recurrence = dyn_cast<SCEVAddRecExpr>(facts->evolution.getSCEV(unwrap(value)));
    if (!recurrence || recurrence->getLoop()->getHeader() != unwrap(header) || !recurrence->isAffine() ||
        !isa<SCEVConstant>(recurrence->getOperand(1)))
        return nullptr;
    *step = cast<SCEVConstant>(recurrence->getOperand(1))->getAPInt().getSExtValue();
    return expand(facts, recurrence->getStart(), place);
}

void nd_llvm_unroll(nd_llvm_facts *facts, LLVMBasicBlockRef header, unsigned copies) {
    Loop *loop = facts->loops.getLoopFor(unwrap(header));
    TargetTransformInfo costs(unwrap(header)->getDataLayout());
    UnrollLoopOptions options{};
    options.Count = copies;
    options.Runtime = facts->evolution.getSmallConstantTripMultiple(loop) % copies != 0;
    options.AllowExpensiveTripCount = options.ForgetAllSCEV = true;
    UnrollLoop(loop, options, &facts->loops, &facts->evolution, &facts->dominators, &facts->assumptions, &costs,
               nullptr, true);
}

static nd_interval to_interval(const ConstantRange &range) {
    ConstantRange some = range.isEmptySet() ? range.inverse() : range;
    return {some.getSignedMin().getSExtValue(), some.getSignedMax().getSExtValue()};
}

nd_interval nd_llvm_known_range(nd_llvm_facts *facts, LLVMValueRef value, LLVMBasicBlockRef block) {
    ConstantRange range = facts->values.getConstantRange(unwrap(value), unwrap(block)->getTerminator(), false);
    if (isa<PHINode>(unwrap(value))) {
        ScalarEvolution &evolution = facts->evolution;
        range = range.intersectWith(evolution.getSignedRange(evolution.getSCEV(unwrap(value))), ConstantRange::Signed);
    }
    return to_interval(range);
}

nd_interval nd_llvm_apply_to_ranges(LLVMValueRef instruction, LLVMOpcode opcode, nd_interval a, nd_interval b) {
    const auto *model = unwrap<Instruction>(instruction);
    unsigned bits = model->getOperand(0)->getType()->getIntegerBitWidth();
    auto to_range = [bits](nd_interval x) {
        return ConstantRange::getNonEmpty(APInt(bits, x.low, true), APInt(bits, x.high, true) + 1);
    };
    if (const auto *cast = dyn_cast<CastInst>(model))
        return to_interval(to_range(a).castOp(cast->getOpcode(), cast->getType()->getIntegerBitWidth()));
    if (const auto *call = dyn_cast<IntrinsicInst>(model))
        return to_interval(call->getIntrinsicID() == Intrinsic::abs
                               ? to_range(a).abs()
                               : ConstantRange::intrinsic(call->getIntrinsicID(), {to_range(a), to_range(b)}));
    auto binary = opcode == LLVMAdd    ? Instruction::Add
                  : opcode == LLVMUDiv ? Instruction::UDiv
                  : opcode == LLVMSDiv ? Instruction::SDiv
                  : opcode == LLVMURem ? Instruction::URem
                  : opcode == LLVMSRem ? Instruction::SRem
                                       : static_cast<Instruction::BinaryOps>(model->getOpcode());
    return to_interval(to_range(a).binaryOp(binary, to_range(b)));
}

bool nd_llvm_counts_in_few_bits(nd_llvm_facts *facts, LLVMValueRef value) {
    return SCEVExprContains(facts->evolution.getSCEV(unwrap(value)), [](const SCEV *part) {
        return isa<SCEVAddRecExpr>(part) && part->getType()->isIntegerTy() &&
               part->getType()->getIntegerBitWidth() < 32;
    });
}
