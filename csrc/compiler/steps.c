#include "compiler/steps.h"

#include "compiler/ir/verify.h"
#include "compiler/passes/passes.h"
#include "compiler/vectorise/vectorise.h"
#include "host/environment.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ORACLE = 1 << ND_TIER_ORACLE, QUICK = 1 << ND_TIER_QUICK, TUNED = 1 << ND_TIER_TUNED, WATCHED = 2 * TUNED };
enum { UNTUNED = ORACLE | QUICK, UNWATCHED = UNTUNED | TUNED, ALL = UNWATCHED | WATCHED };

enum {
    FOLLOWS = 1,   // It runs only if the last step without this flag changed something.
    AGAIN = 2,     // After it, that step gets another round.
    CANONICAL = 4, // It leaves control flow canonical; see make_reducible.c.
    MOST_ROUNDS = 6,
};

static bool has_vectors(nd_compilation *c) {
    ND_EACH_INSTRUCTION_OF (instruction, c->function)
        if (nd_is_kind(instruction, LLVMVectorTypeKind) || LLVMIsAExtractElementInst(instruction))
            return true;
    return false;
}

static bool has_loops(nd_compilation *c) {
    return c->kernel->has_loops;
}

static bool has_one_lane(nd_compilation *c) {
    return c->code->tile.columns * c->code->tile.rows == 1;
}

#define PASS(name) #name, nd_##name, NULL
#define LLVM(passes) passes, NULL, NULL
#define LLVM_IF(condition, passes) passes, NULL, condition
#define COMBINE "instcombine<no-verify-fixpoint>"
#define SROA "sroa<modify-cfg>"

// clang-format off
const nd_step nd_steps[] = {
    // This stage runs once for a kernel, so it knows no slot's value. Nothing may add, merge or move a watched access.
    {PASS(promote_triples),           ND_PREPARED, WATCHED,   0, "It stands in for mem2reg, which hides unset variables"},
    {LLVM("lower-expect,lower-constant-intrinsics,expand-reductions"),
                                      ND_PREPARED, WATCHED,   0, "Our passes know none of these intrinsics"},
    {LLVM("mem2reg,lower-expect,lower-constant-intrinsics,expand-reductions"),
                                      ND_PREPARED, UNWATCHED, 0, "Only these are safe before behaviour is defined"},
    {PASS(bind_parameters),           ND_PREPARED, ALL,       0, "It may add a private copy, which needs a guard"},
    {PASS(end_at_traps),              ND_PREPARED, ALL,       0, "LLVM would take a trap to end the program"},
    {PASS(guard_private_arrays),      ND_PREPARED, ALL,       0, "No optimiser may see an overrun"},
    {PASS(define_behaviour),          ND_PREPARED, ALL,       0, "No optimiser may see undefined behaviour"},
    {PASS(watch_starts_and_copies),   ND_PREPARED, WATCHED,   0, "Copies are still whole"},
    {PASS(release_private_arrays),    ND_PREPARED, UNWATCHED, 0, "SROA finds the members' types while copies are whole"},
    {LLVM(SROA),                      ND_PREPARED, ALL,       FOLLOWS | AGAIN, "It promotes what was released"},
    {PASS(split_into_scalars),        ND_PREPARED, ALL,       0, "The scalariser leaves memory and bit casts alone"},
    {PASS(split_aggregates),          ND_PREPARED, ALL,       0, "The scalariser does not look into structs"},
    {LLVM("scalarizer"),              ND_PREPARED, WATCHED,   0, "Work-items fill the lanes"},
    {PASS(define_behaviour),          ND_PREPARED, WATCHED,   0, "Simplifying must not use up an undefined value"},
    {LLVM("instsimplify"),            ND_PREPARED, WATCHED,   0, "It joins each component's store to its load"},
    {LLVM("scalarizer,instsimplify"), ND_PREPARED, UNWATCHED, 0, "Work-items fill the lanes"},
    {PASS(fold_constant_loads),       ND_PREPARED, UNWATCHED, 0, "Copies from constants are plain loads now"},
    {PASS(release_private_arrays),    ND_PREPARED, UNWATCHED, 0, "More offsets are constant now"},
    {LLVM(SROA),                      ND_PREPARED, ALL,       FOLLOWS | AGAIN, "It promotes what was released"},
    {PASS(define_behaviour),          ND_PREPARED, ALL,       0, "Conversions are scalar now, and SROA leaves undef"},
    {PASS(drop_unchanged_components), ND_PREPARED, WATCHED,   0, "Each component has a store of its own now"},
    {PASS(truncate_early),            ND_PREPARED, UNWATCHED, 0, "Merging would give the wide values other uses"},
    {PASS(make_reducible),            ND_PREPARED, 0,         0, "It ends every step that leaves control flow canonical"},
    {LLVM("adce"),                    ND_PREPARED, WATCHED,   CANONICAL, "What is dead would be reported"},
    {LLVM("early-cse,simplifycfg,adce"),
                                      ND_PREPARED, UNWATCHED, CANONICAL, "Every variant starts from a copy of this"},
    {PASS(insert_yields),             ND_PREPARED, ALL,       0, "The device must know before it cuts up a launch"},
    {LLVM("lcssa"),                   ND_PREPARED, ALL,       FOLLOWS | CANONICAL, "Loops have new latches"},

    {PASS(specialise),                ND_TUNED, ALL,     0, "All else profits from the constants"},
    {LLVM("sccp,adce"),               ND_TUNED, WATCHED, 0, "It drops the code for other image formats"},
    {LLVM("sccp,simplifycfg,loop(loop-rotate)," COMBINE ",simplifycfg"),
                                      ND_TUNED, UNTUNED, 0, "It saves the code generator more time than it takes"},
    {LLVM("sccp,simplifycfg"),        ND_TUNED, TUNED,   0, "The group's size must reach the products with it"},
    {PASS(recover_global_ids),        ND_TUNED, TUNED,   0, "instcombine would disguise the sum"},
    {PASS(specialise),                ND_TUNED, TUNED,   FOLLOWS, "The new ids need their ranges"},
    {PASS(reveal_constants),          ND_TUNED, TUNED,   0, "Fixed slots are often divisors"},
    {PASS(fold_constant_loads),       ND_TUNED, TUNED,   0, "Fixed slots may be indices"},
    {PASS(separate_objects),          ND_TUNED, TUNED,   0, "licm needs it"},
    {LLVM(COMBINE ",simplifycfg,loop-mssa(loop-rotate,licm),simplifycfg," COMBINE),
                                      ND_TUNED, TUNED,   CANONICAL, "Trip counts are found only in rotated loops"},
    {PASS(unroll_short_loops),        ND_TUNED, TUNED,   0, "Each round takes one level of a nest"},
    {LLVM("instsimplify"),            ND_TUNED, TUNED,   FOLLOWS, "Counters are constants now"},
    {PASS(reveal_constants),          ND_TUNED, TUNED,   FOLLOWS, "Counters may be divisors"},
    {PASS(fold_constant_loads),       ND_TUNED, TUNED,   FOLLOWS, "Counters index tables"},
    {PASS(release_private_arrays),    ND_TUNED, TUNED,   FOLLOWS, "Counters index private arrays"},
    {LLVM(SROA),                      ND_TUNED, TUNED,   FOLLOWS, "It promotes what was released"},
    {PASS(define_behaviour),          ND_TUNED, TUNED,   FOLLOWS, "SROA leaves undef"},
    {LLVM("sccp,simplifycfg,early-cse"),
                                      ND_TUNED, TUNED,   FOLLOWS | CANONICAL | AGAIN, "The next round needs true sizes"},
    {PASS(merge_stores),              ND_TUNED, TUNED,   0, "The arms of branches are still blocks of their own"},
    {PASS(fold_range),                ND_TUNED, TUNED,   0, "Divisions of the id have their final form"},
    {PASS(specialise),                ND_TUNED, TUNED,   FOLLOWS, "The new ids need their ranges"},
    {LLVM(COMBINE ",loop-mssa(licm)"), ND_TUNED, TUNED,  FOLLOWS | CANONICAL, "The row comes out of loops"},
    {PASS(unroll_along_rows),         ND_TUNED, TUNED,   0, "Short loops are gone, and rows are known"},
    {LLVM("simplifycfg"),             ND_TUNED, TUNED,   FOLLOWS, "The copies must share a block to be interleaved"},
    {LLVM("correlated-propagation,early-cse<memssa>,loop-mssa(licm)," COMBINE
          ",aggressive-instcombine,simplifycfg<bonus-inst-threshold=4>,adce"),
                                      ND_TUNED, TUNED,   0, "This is the last that LLVM sees of loads and stores"},

    {PASS(choose_work_units),         ND_LOWERED, ALL,     0, "Queries that were going to die have died"},
    {PASS(restore_indices),           ND_LOWERED, ALL,     0, "instcombine does not run again"},
    {PASS(split_into_scalars),        ND_LOWERED, ALL,     0, "LLVM may have joined scalars into odd widths"},
    {PASS(split_aggregates),          ND_LOWERED, ALL,     0, "LLVM may have put pairs into phis"},
    {LLVM_IF(has_vectors, "scalarizer,instsimplify,adce"),
                                      ND_LOWERED, ALL,     0, "SROA may have made vectors"},
    {PASS(lower_memory),              ND_LOWERED, ALL,     0, "Only numbers are moved now"},
    {PASS(rejoin_indices),            ND_LOWERED, TUNED,   0, "It needs offsets in bytes"},
    {LLVM("lcssa"),                   ND_LOWERED, TUNED,   CANONICAL, "Ranges need loops"},
    {PASS(narrow_arithmetic),         ND_LOWERED, TUNED,   0, "instcombine would widen it again"},
    {PASS(watch_accesses),            ND_LOWERED, WATCHED, 0, "Each access has an address and a check now"},
    {LLVM("sccp,instsimplify"),       ND_LOWERED, WATCHED, 0, "Most taints turn out to be zero"},
    {PASS(drop_clean_uses),           ND_LOWERED, WATCHED, 0, "Those taints have been folded"},
    {LLVM("simplifycfg"),             ND_LOWERED, WATCHED, 0, "The reports pin all that must not move"},
    {LLVM("early-cse,adce"),          ND_LOWERED, ALL,     CANONICAL, "Lowering repeats arithmetic"},
    {PASS(keep_in_step),              ND_LOWERED, TUNED,   0, "It needs strides in bytes, and adds barriers"},
    {LLVM("adce"),                    ND_LOWERED, TUNED,   FOLLOWS | CANONICAL, "There is a new loop"},
    {PASS(separate_counters),         ND_LOWERED, ALL,     0, "All barriers are there, and not yet cut"},
    {LLVM("adce,lcssa"),              ND_LOWERED, ALL,     FOLLOWS, "The old counters would be carried"},

    {PASS(cut_at_barriers),           ND_SCALAR_REGIONS, ALL,     0, "What follows looks at one region at a time"},
    {LLVM("mem2reg"),                 ND_SCALAR_REGIONS, ALL,     FOLLOWS, "Carried values pass through variables"},
    {PASS(drop_unchanged_carries),    ND_SCALAR_REGIONS, ALL,     FOLLOWS, "Each store now sees its load"},
    {LLVM("early-cse,adce,simplifycfg"),
                                      ND_SCALAR_REGIONS, ALL,     FOLLOWS | CANONICAL, "A region may start inside a loop"},
    {PASS(watch_resumptions),         ND_SCALAR_REGIONS, WATCHED, 0, "The regions are known"},
    {PASS(decide_early),              ND_SCALAR_REGIONS, TUNED,   0, "Each region has its own first side effect"},
    {LLVM("early-cse,adce,lcssa"),    ND_SCALAR_REGIONS, TUNED,   FOLLOWS, "The early copies share their operands"},
    {PASS(hoist_checks),              ND_SCALAR_REGIONS, TUNED,   0, "Loops have their final form"},
    {PASS(count_loops),               ND_SCALAR_REGIONS, TUNED,   0, "Loops have their final form"},
    {LLVM_IF(has_loops, "adce"),      ND_SCALAR_REGIONS, TUNED,   0, "Those two leave what they built and gave up on"},

    {PASS(vectorise),                 ND_VECTOR_CODE, ALL,               0, "It starts a new module, for this processor"},
    {LLVM("mem2reg,early-cse,adce,simplifycfg"),
                                      ND_VECTOR_CODE, UNTUNED | WATCHED, 0, "Masks and phis were written as variables"},
    {LLVM("mem2reg,adce,early-cse<memssa>,simplifycfg,loop-mssa(licm),loop(indvars),early-cse,adce"),
                                      ND_VECTOR_CODE, TUNED,             0, "What is uniform leaves the loops over tiles"},
    {PASS(hide_short_counters),       ND_VECTOR_CODE, TUNED,             0, "No other pass may take its freezes away"},
    {LLVM_IF(has_one_lane, "loop-vectorize,slp-vectorizer"),
                                      ND_VECTOR_CODE, TUNED,             0, "They suit kernels written in wide vectors"},
    {PASS(fence_products),            ND_VECTOR_CODE, ALL,               0, "No later pass can make a product"},
};
// clang-format on

const size_t nd_step_count = ND_COUNT(nd_steps);
const char *const nd_stage_names[] = {"linked", "prepared", "tuned", "lowered", "scalar", "vector"};

static void run_llvm(nd_compilation *c, const char *passes) {
    nd_forget_facts(c);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(c->module, passes, c->module == c->vector ? c->machine : NULL, options);
    LLVMDisposePassBuilderOptions(options);
    if (error) {
        char *message = LLVMGetErrorMessage(error);
        (void)snprintf(c->failure->text, sizeof c->failure->text, "%s", message);
        LLVMDisposeErrorMessage(message);
        longjmp(c->on_failure, 1);
    }
}

void nd_run_step(nd_compilation *c, const nd_step *step) {
    static const char canonical[] = "lower-switch,loop-simplify,lcssa";
    if (step->pass) {
        step->pass(c);
    } else if (step->flags & CANONICAL) {
        run_llvm(c, nd_arena_format(&c->arena, "%s,%s", step->name, canonical));
        unsigned before = c->change_count;
        nd_make_reducible(c);
        if (c->change_count != before)
            run_llvm(c, canonical);
    } else {
        run_llvm(c, step->name);
    }
    if (nd_getenv("NDRANGE_VERIFY") && LLVMVerifyModule(c->module, LLVMPrintMessageAction, NULL))
        nd_fail(c, "%s left malformed code", step->name);
}

static void tell_observer(nd_compilation *c, const nd_step *step) {
    if (c->kernel->observer)
        c->kernel->observer(c, step);
}

static void end_stage(nd_compilation *c, nd_stage stage) {
    const char *dumped = nd_getenv("NDRANGE_DUMP");
    if (dumped && strstr(dumped, nd_stage_names[stage]))
        LLVMDumpModule(c->module);
    tell_observer(c, &(nd_step){nd_stage_names[stage], .stage = stage});
    // The vectoriser checks nothing itself, so what it is given is always verified.
    if (stage == ND_SCALAR_REGIONS || nd_getenv("NDRANGE_VERIFY"))
        nd_verify(c, stage);
}

void nd_run_stage(nd_compilation *c, nd_stage stage) {
    unsigned tier = c->kernel->is_watched ? WATCHED : c->request ? 1U << c->request->tier : UNWATCHED;
    unsigned rounds = 0;
    bool has_changed = false;
    for (size_t i = 0, leader = 0; i < ND_COUNT(nd_steps); i++) {
        const nd_step *step = &nd_steps[i];
        if (step->stage != stage)
            continue;
        if (step->tiers & tier || !step->tiers)
            tell_observer(c, step);
        unsigned before = c->change_count;
        bool runs =
            step->tiers & tier && (has_changed || !(step->flags & FOLLOWS)) && (!step->is_needed || step->is_needed(c));
        if (runs)
            nd_run_step(c, step);
        if (!(step->flags & FOLLOWS)) {
            rounds = i == leader ? rounds + 1 : 1;
            leader = i;
            has_changed = c->change_count != before;
        } else if (runs && step->flags & AGAIN && rounds < MOST_ROUNDS) {
            i = leader - 1;
        }
    }
    end_stage(c, stage);
}
