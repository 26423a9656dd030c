// Work-item functions, barriers and fences.
#include "group.h"

#define DEFINE_QUERY(name, query, beyond_last_dimension)                                                               \
    ND_BUILTIN size_t name(uint dimension) {                                                                           \
        return dimension == 0   ? __nd_query(query)                                                                    \
               : dimension == 1 ? __nd_query(query + 1)                                                                \
               : dimension == 2 ? __nd_query(query + 2)                                                                \
                                : beyond_last_dimension;                                                               \
    }

DEFINE_QUERY(get_global_size, ND_QUERY_GLOBAL_SIZE, 1)
DEFINE_QUERY(get_global_offset, ND_QUERY_GLOBAL_OFFSET, 0)
DEFINE_QUERY(get_global_id, ND_QUERY_GLOBAL_ID, 0)
DEFINE_QUERY(get_local_size, ND_QUERY_LOCAL_SIZE, 1)
DEFINE_QUERY(get_enqueued_local_size, ND_QUERY_ENQUEUED_LOCAL_SIZE, 1)
DEFINE_QUERY(get_local_id, ND_QUERY_LOCAL_ID, 0)
DEFINE_QUERY(get_num_groups, ND_QUERY_GROUP_COUNT, 1)
DEFINE_QUERY(get_group_id, ND_QUERY_GROUP_ID, 0)

ND_BUILTIN uint get_work_dim(void) {
    return __nd_query(ND_QUERY_DIMENSIONS);
}

ND_HELPER size_t position(uint dimension) {
    return get_global_id(dimension) - get_global_offset(dimension);
}

ND_BUILTIN size_t get_global_linear_id(void) {
    return (position(2) * get_global_size(1) + position(1)) * get_global_size(0) + position(0);
}

ND_BUILTIN size_t get_local_linear_id(void) {
    return nd_linear_id(get_local_id(0), get_local_id(1), get_local_id(2));
}

ND_HELPER uint enqueued_group_size(void) {
    return get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
}

ND_HELPER uint sub_groups_in(uint work_items) {
    return (work_items + ND_SUB_GROUP_SIZE - 1) / ND_SUB_GROUP_SIZE;
}

ND_BUILTIN uint get_sub_group_id(void) {
    return get_local_linear_id() / ND_SUB_GROUP_SIZE;
}

ND_BUILTIN uint get_sub_group_local_id(void) {
    return get_local_linear_id() % ND_SUB_GROUP_SIZE;
}

ND_BUILTIN uint get_sub_group_size(void) {
    return min(nd_group_size() - get_sub_group_id() * ND_SUB_GROUP_SIZE, (uint)ND_SUB_GROUP_SIZE);
}

ND_BUILTIN uint get_max_sub_group_size(void) {
    return min(enqueued_group_size(), (uint)ND_SUB_GROUP_SIZE);
}

ND_BUILTIN uint get_num_sub_groups(void) {
    return sub_groups_in(nd_group_size());
}

ND_BUILTIN uint get_enqueued_num_sub_groups(void) {
    return sub_groups_in(enqueued_group_size());
}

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
DEFINE_BARRIER(sub_group_barrier, __nd_sub_group_barrier)

ND_BUILTIN void barrier(cl_mem_fence_flags flags) {
    __nd_barrier();
}

enum { LOCAL_SPACE = 3 };

ND_BUILTIN cl_mem_fence_flags get_fence(const generic void *pointer) {
    return __nd_address_space((ulong)pointer) == LOCAL_SPACE ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}

ND_BUILTIN cl_mem_fence_flags get_fence(generic void *pointer) {
    return get_fence((const generic void *)pointer);
}
