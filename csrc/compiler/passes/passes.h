// Rewrites of the code for one work-item, in the order in which pipeline.c runs them.
#pragma once

#include "compiler/compilation.h"

// Replaces parameters, images and samplers by queries, and each pointer parameter by `__nd_object(parameter)`.
void nd_bind_parameters(nd_compilation *c);

// Folds constant reads from constant data and struct parameters, and hides constant overruns of private arrays from
// LLVM, which would drop them in silence.
void nd_resolve_constant_accesses(nd_compilation *c);
// That also holds on to private arrays with other indices, until this is called.
void nd_release_arrays(nd_compilation *c);

// Makes every load, store, copy and bit cast one of scalars, so that LLVM's scalariser leaves no vector behind.
void nd_split_into_scalars(nd_compilation *c);

// Leaves no struct or array in a value, but for the pairs that are extracted from at once.
void nd_split_aggregates(nd_compilation *c);

// Makes each trap a report and a return.
void nd_end_at_traps(nd_compilation *c);

// Makes the loops that may wait for another work-item yield now and then. False if there are none.
bool nd_insert_yields(nd_compilation *c);

// Gives a meaning to what LLVM could take for impossible, and makes rounding independent of the optimiser.
void nd_define_behaviour(nd_compilation *c);

// Does arithmetic in 32 bits where only those are kept.
void nd_truncate_early(nd_compilation *c);

// Turns the slots that the request fixes into constants, and bounds the ids.
void nd_specialise(nd_compilation *c);

// Turns `group_id * local_size + local_id` back into a global id, which may leave the kernel flat.
void nd_recover_global_ids(nd_compilation *c);

// Works out the ids of groups too small to fill a vector from the global id, which leaves the kernel flat.
void nd_dissolve_small_groups(nd_compilation *c);

// Hands LLVM the divisions whose divisor has become a safe constant, and the truncations of constants.
void nd_reveal_divisions(nd_compilation *c);

// Tells LLVM which accesses cannot alias.
void nd_separate_objects(nd_compilation *c);

// Unrolls loops that are known to be short. False if there are none.
bool nd_unroll_short_loops(nd_compilation *c);

// Unrolls in part the loops that walk along a row, so that each turn reads a stretch of it. False if there are none.
bool nd_unroll_along_rows(nd_compilation *c);

// Where every way into a block stores to one place, stores once in that block, which then needs no mask.
void nd_merge_stores(nd_compilation *c);

// Runs a one-dimensional range as rows, if the kernel finds its row and column by dividing the id. The request is then
// for those rows. False if it does not.
bool nd_fold_range(nd_compilation *c);

// LLVM writes the extension of a truncated value as two shifts, and some clamps as saturation. This turns them back.
void nd_restore_indices(nd_compilation *c);

// Replaces pointers by integers, and their uses by checked accesses.
void nd_lower_memory(nd_compilation *c);

// Turns `tile[i / n][i % n]` back into an offset that grows with `i`.
void nd_rejoin_indices(nd_compilation *c);

// Does arithmetic on bytes in 16 bits where that is enough.
void nd_narrow_arithmetic(nd_compilation *c);

// Moves what ids alone decide ahead of a region's first side effect, where fast code can still assume the outcome.
void nd_decide_early(nd_compilation *c, LLVMValueRef region);

// Puts `__nd_foresee(holds, last turn)` before each counted inner loop of a region. Where it holds, the loop is short
// enough to need no poll, and its accesses and extensions that are marked as foreseen need no check.
void nd_hoist_checks(nd_compilation *c, LLVMValueRef region);

// Puts `__nd_count(last turn)` before each loop whose latch counts turns, unless it is the same for the whole group.
void nd_mark_counted_loops(nd_compilation *c, LLVMValueRef region);

// On vector code, last of all: hides from the code generator the products that it would shift wrongly.
void nd_fence_products(nd_compilation *c, LLVMValueRef function);

// For watched code. The first two come before copies and vectors are split, and the third after.
void nd_promote_triples(nd_compilation *c);
void nd_watch_starts_and_copies(nd_compilation *c);
void nd_drop_unchanged_components(nd_compilation *c);
// Once memory is lowered: tells the runtime of accesses, barriers and uses of uninitialised values.
void nd_watch_accesses(nd_compilation *c);
// For each region but the first, since cutting may add barriers of its own.
void nd_watch_resumption(nd_compilation *c, LLVMValueRef region);
