// What CUDA's warp functions and traps are made of. `kind` is an `enum nd_barrier_kind`.
#include "collective.h"

ND_BUILTIN uint __warp_meet(uint kind, uint mask) {
    return __nd_sub_group_barrier(kind, mask);
}

// Those that met may be in different branches. All of them read before any passes this, so none can offer too early.
ND_HELPER void end_exchange(uint kind) {
    __nd_sub_group_barrier(kind == ND_BARRIER_CONVERGED ? kind : ND_BARRIER_ACTIVE, UINT_MAX);
}

// A lane that takes no part gives zero, as on a GPU.
ND_BUILTIN ulong __warp_shuffle(uint kind, uint mask, ulong bits, uint lane) {
    *own_slot() = bits;
    uint present = __nd_sub_group_barrier(kind, mask);
    bits = *lane_slot(lane);
    end_exchange(kind);
    return present >> lane & 1 ? bits : 0;
}

ND_BUILTIN uint __warp_ballot(uint kind, uint mask, int predicate) {
    *own_slot() = (uint)(predicate != 0) << get_sub_group_local_id();
    uint present = __nd_sub_group_barrier(kind, mask), votes = 0;
#pragma nounroll
    for (uint lane = 0; lane < ND_SUB_GROUP_SIZE; lane++)
        votes |= (uint)*lane_slot(lane) & (present & 1U << lane);
    end_exchange(kind);
    return votes & mask;
}

ND_BUILTIN void __fail_assertion(void) {
    __nd_trap(ND_TRAP_ASSERTION);
}
