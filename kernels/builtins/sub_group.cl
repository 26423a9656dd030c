// Sub-group functions.
#include "collective.h"

#define ALL_LANES UINT_MAX

// Moving values.

// Returns the active lanes.
ND_HELPER uint offer(ulong bits) {
    *own_slot() = bits;
    return nd_converge();
}

ND_HELPER ulong take(uint lane) {
    ulong bits = *lane_slot(lane);
    nd_converge();
    return bits;
}

#define DEFINE_VECTOR_BROADCAST(n, m, first, k, second, T, name)                                                       \
    ND_BUILTIN T##n name(T##n x, uint lane) {                                                                          \
        T##m low = name(x.first, lane);                                                                                \
        return (T##n)(low, name(x.second, lane));                                                                      \
    }
#define DEFINE_BROADCAST(T, name)                                                                                      \
    ND_BUILTIN T name(T x, uint lane) {                                                                                \
        return sub_group_shuffle(x, lane);                                                                             \
    }                                                                                                                  \
    ND_SPLITS(DEFINE_VECTOR_BROADCAST, T, name)

// An inactive lane's slot holds leftovers of other groups, so a work-item that names one gets its own value.
#define DEFINE_MOVES(T, ...)                                                                                           \
    ND_BUILTIN T sub_group_shuffle(T x, uint lane) {                                                                   \
        uint active = offer(TO_SLOT(T, x));                                                                            \
        ulong bits = take(lane);                                                                                       \
        return (lane < ND_SUB_GROUP_SIZE) & (active >> lane) ? FROM_SLOT(T, bits) : x;                                 \
    }                                                                                                                  \
    ND_BUILTIN T sub_group_shuffle_xor(T x, uint mask) {                                                               \
        return sub_group_shuffle(x, get_sub_group_local_id() ^ mask);                                                  \
    }                                                                                                                  \
    ND_BUILTIN T sub_group_shuffle_up(T x, uint delta) {                                                               \
        return sub_group_shuffle(x, get_sub_group_local_id() - delta);                                                 \
    }                                                                                                                  \
    ND_BUILTIN T sub_group_shuffle_down(T x, uint delta) {                                                             \
        return sub_group_shuffle(x, get_sub_group_local_id() + delta);                                                 \
    }                                                                                                                  \
    ND_BUILTIN T sub_group_clustered_rotate(T x, int delta, uint size) {                                               \
        uint lane = get_sub_group_local_id();                                                                          \
        return sub_group_shuffle(x, bitselect(lane, lane + delta, size - 1));                                          \
    }                                                                                                                  \
    ND_BUILTIN T sub_group_rotate(T x, int delta) {                                                                    \
        int size = get_max_sub_group_size();                                                                           \
        return sub_group_shuffle(x, (get_sub_group_local_id() + (delta % size + size)) % size);                        \
    }                                                                                                                  \
    ND_BUILTIN T sub_group_broadcast_first(T x) {                                                                      \
        return FROM_SLOT(T, take(ctz(offer(TO_SLOT(T, x)))));                                                          \
    }                                                                                                                  \
    DEFINE_BROADCAST(T, sub_group_broadcast)                                                                           \
    DEFINE_BROADCAST(T, sub_group_non_uniform_broadcast)
ND_NUMBERS(DEFINE_MOVES)

// Reductions and scans. Values are combined in a fixed order, so a sum has the same bits on every run.

// A butterfly. Before each step, every active lane holds the total of its aligned block of `size` lanes, so any active
// lane of the neighbouring block can supply that block's. Where all are known to be active, the search folds away.
#define DEFINE_FOLD_LANES(T, ...)                                                                                      \
    ND_HELPER T fold_lanes(T x, enum operation operation, enum result result, uint cluster_size) {                     \
        uint lane = get_sub_group_local_id();                                                                          \
        T total = x, prefix = result == SCAN_EXCLUSIVE ? identity_##T(operation) : x;                                  \
        _Pragma("nounroll") for (uint size = 1; size < cluster_size; size *= 2) {                                      \
            uint active = offer(TO_SLOT(T, total));                                                                    \
            uint neighbours = active & ((1U << size) - 1) << ((lane ^ size) & -size);                                  \
            T other = FROM_SLOT(T, take(active == ALL_LANES ? lane ^ size : ctz(neighbours)));                         \
            bool exists = (active == ALL_LANES) | (neighbours != 0), is_below = lane & size;                           \
            T lower = is_below ? other : total, upper = is_below ? total : other;                                      \
            total = exists ? combined(lower, upper, operation) : total;                                                \
            prefix = (exists & is_below) ? combined(other, prefix, operation) : prefix;                                \
        }                                                                                                              \
        return result == REDUCE ? total : prefix;                                                                      \
    }
ND_NUMBERS(DEFINE_FOLD_LANES)

#define DEFINE_NON_UNIFORM(T, name)                                                                                    \
    DEFINE_FAMILY(T, sub_group_non_uniform_, name, fold_lanes(x, OP_##name, result, ND_SUB_GROUP_SIZE))                \
    ND_BUILTIN T sub_group_clustered_reduce_##name(T x, uint size) {                                                   \
        return fold_lanes(x, OP_##name, REDUCE, size);                                                                 \
    }
#define DEFINE_SUB_GROUP(T, name)                                                                                      \
    DEFINE_FAMILY(T, sub_group_, name, fold_lanes(x, OP_##name, result, ND_SUB_GROUP_SIZE))                            \
    DEFINE_NON_UNIFORM(T, name)
#define DEFINE_BITWISE(name)                                                                                           \
    ND_INTEGERS(DEFINE_NON_UNIFORM, name)                                                                              \
    DEFINE_FAMILY(int, sub_group_non_uniform_, logical_##name,                                                         \
                  fold_lanes(x != 0, OP_##name, result, ND_SUB_GROUP_SIZE) & 1)                                        \
    ND_BUILTIN int sub_group_clustered_reduce_logical_##name(int x, uint size) {                                       \
        return sub_group_clustered_reduce_##name(x != 0, size);                                                        \
    }

ND_NUMBERS(DEFINE_SUB_GROUP, add)
ND_NUMBERS(DEFINE_SUB_GROUP, min)
ND_NUMBERS(DEFINE_SUB_GROUP, max)
ND_NUMBERS(DEFINE_NON_UNIFORM, mul)
DEFINE_BITWISE(and)
DEFINE_BITWISE(or)
DEFINE_BITWISE(xor)

// Votes and ballots.

#define DEFINE_VOTES(prefix)                                                                                           \
    ND_BUILTIN int prefix##all(int predicate) {                                                                        \
        return prefix##reduce_min(predicate != 0);                                                                     \
    }                                                                                                                  \
    ND_BUILTIN int prefix##any(int predicate) {                                                                        \
        return prefix##reduce_max(predicate != 0);                                                                     \
    }
DEFINE_VOTES(sub_group_)
DEFINE_VOTES(sub_group_non_uniform_)

#define DEFINE_ALL_EQUAL(T, ...)                                                                                       \
    ND_BUILTIN int sub_group_non_uniform_all_equal(T x) {                                                              \
        return sub_group_all(x == sub_group_broadcast_first(x));                                                       \
    }
ND_NUMBERS(DEFINE_ALL_EQUAL)

ND_BUILTIN int sub_group_elect(void) {
    return get_sub_group_local_id() == ctz(nd_converge());
}

ND_HELPER uint highest_lane(uint lanes) {
    return ND_SUB_GROUP_SIZE - 1 - clz(lanes);
}

ND_HELPER uint own_bit(void) {
    return 1U << get_sub_group_local_id();
}

ND_HELPER uint existing_lanes(void) {
    return ALL_LANES >> (ND_SUB_GROUP_SIZE - get_max_sub_group_size());
}

ND_BUILTIN uint4 sub_group_ballot(int predicate) {
    return (uint4)(sub_group_non_uniform_reduce_or(predicate ? own_bit() : 0), 0, 0, 0);
}

#define DEFINE_MASK(relation, lanes)                                                                                   \
    ND_BUILTIN uint4 get_sub_group_##relation##_mask(void) {                                                           \
        return (uint4)(lanes, 0, 0, 0);                                                                                \
    }

DEFINE_MASK(eq, own_bit())
DEFINE_MASK(lt, own_bit() - 1)
DEFINE_MASK(le, 2 * own_bit() - 1)
DEFINE_MASK(ge, -own_bit() & existing_lanes())
DEFINE_MASK(gt, -(2 * own_bit()) & existing_lanes())

ND_BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint lane) {
    return ballot.x >> lane & 1;
}

ND_BUILTIN int sub_group_inverse_ballot(uint4 ballot) {
    return sub_group_ballot_bit_extract(ballot, get_sub_group_local_id());
}

#define DEFINE_BALLOT_QUERY(name, function, lanes)                                                                     \
    ND_BUILTIN uint sub_group_ballot_##name(uint4 ballot) {                                                            \
        return function(ballot.x & lanes);                                                                             \
    }

DEFINE_BALLOT_QUERY(bit_count, popcount, existing_lanes())
DEFINE_BALLOT_QUERY(inclusive_scan, popcount, get_sub_group_le_mask().x)
DEFINE_BALLOT_QUERY(exclusive_scan, popcount, get_sub_group_lt_mask().x)
DEFINE_BALLOT_QUERY(find_lsb, ctz, existing_lanes())
DEFINE_BALLOT_QUERY(find_msb, highest_lane, existing_lanes())
