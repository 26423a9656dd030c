// Ids and sizes of work-items, groups and sub-groups.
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
