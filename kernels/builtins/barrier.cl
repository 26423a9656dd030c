// Barriers and fences.
#include "group.h"

// One thread runs a whole group, so only these scopes concern the processor.
ND_HELPER bool spans_threads(memory_scope scope) {
    return scope == memory_scope_device || scope == memory_scope_all_devices;
}

ND_BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    if (order == memory_order_seq_cst && spans_threads(scope) && flags != CLK_LOCAL_MEM_FENCE)
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
    else if (order != memory_order_relaxed)
        __atomic_thread_fence(__ATOMIC_ACQ_REL);
}

#define DEFINE_FENCE(name, order)                                                                                      \
    ND_BUILTIN void name(cl_mem_fence_flags flags) {                                                                   \
        __atomic_thread_fence(order);                                                                                  \
    }

DEFINE_FENCE(mem_fence, __ATOMIC_ACQ_REL)
DEFINE_FENCE(read_mem_fence, __ATOMIC_ACQUIRE)
DEFINE_FENCE(write_mem_fence, __ATOMIC_RELEASE)

#define DEFINE_BARRIER(name, wait)                                                                                     \
    ND_BUILTIN void name(cl_mem_fence_flags flags) {                                                                   \
        wait();                                                                                                        \
    }                                                                                                                  \
    ND_BUILTIN void name(cl_mem_fence_flags flags, memory_scope scope) {                                               \
        if (spans_threads(scope))                                                                                      \
            write_mem_fence(flags);                                                                                    \
        wait();                                                                                                        \
        if (spans_threads(scope))                                                                                      \
            read_mem_fence(flags);                                                                                     \
    }

DEFINE_BARRIER(work_group_barrier, __nd_barrier)
DEFINE_BARRIER(sub_group_barrier, nd_converge)

ND_BUILTIN void barrier(cl_mem_fence_flags flags) {
    __nd_barrier();
}
