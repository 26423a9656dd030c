// The passes on scalar code. Each is in the file of its name, which says what it does; steps.c gives their order.
#pragma once

#include "compiler/ir/operations.h"

// These are in prepare/.
void nd_bind_parameters(nd_compilation *c);
void nd_define_behaviour(nd_compilation *c);
void nd_end_at_traps(nd_compilation *c);
void nd_fold_constant_loads(nd_compilation *c);
void nd_guard_private_arrays(nd_compilation *c);
void nd_insert_yields(nd_compilation *c);
void nd_make_reducible(nd_compilation *c);
void nd_release_private_arrays(nd_compilation *c);
void nd_split_aggregates(nd_compilation *c);
void nd_split_into_scalars(nd_compilation *c);
void nd_truncate_early(nd_compilation *c);

// These are in tune/.
void nd_fold_range(nd_compilation *c);
void nd_merge_stores(nd_compilation *c);
void nd_recover_global_ids(nd_compilation *c);
void nd_reveal_constants(nd_compilation *c);
void nd_separate_objects(nd_compilation *c);
void nd_specialise(nd_compilation *c);
void nd_unroll_along_rows(nd_compilation *c);
void nd_unroll_short_loops(nd_compilation *c);

// These are in lower/.
void nd_choose_work_units(nd_compilation *c);
void nd_count_loops(nd_compilation *c);
void nd_cut_at_barriers(nd_compilation *c);
void nd_decide_early(nd_compilation *c);
void nd_drop_unchanged_carries(nd_compilation *c);
void nd_hoist_checks(nd_compilation *c);
void nd_keep_in_step(nd_compilation *c);
void nd_lower_memory(nd_compilation *c);
void nd_narrow_arithmetic(nd_compilation *c);
void nd_rejoin_indices(nd_compilation *c);
void nd_restore_indices(nd_compilation *c);
void nd_separate_counters(nd_compilation *c);

// These are in watch/.
void nd_drop_clean_uses(nd_compilation *c);
void nd_drop_unchanged_components(nd_compilation *c);
void nd_promote_triples(nd_compilation *c);
void nd_watch_accesses(nd_compilation *c);
void nd_watch_resumptions(nd_compilation *c);
void nd_watch_starts_and_copies(nd_compilation *c);
