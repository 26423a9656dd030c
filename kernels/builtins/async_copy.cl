// Asynchronous copies. The work-items share the elements out and copy at once, so waiting is only a barrier.
#include "group.h"

// Vectors of three are copied as vectors of four, and as bytes because the fourth component may be uninitialised.
#define DEFINE_COPIES(T, Element, to_space, from_space, to_stride, from_stride)                                        \
    ND_BUILTIN event_t async_work_group_strided_copy(to_space T *to, const from_space T *from, size_t count,           \
                                                     size_t stride, event_t event) {                                   \
        for (size_t i = get_local_linear_id(); i < count; i += nd_group_size())                                        \
            if (__builtin_types_compatible_p(T, Element))                                                              \
                to[i * to_stride] = from[i * from_stride];                                                             \
            else                                                                                                       \
                __builtin_memcpy(to + i * to_stride, from + i * from_stride, sizeof(Element));                         \
        return event;                                                                                                  \
    }                                                                                                                  \
    ND_BUILTIN event_t async_work_group_copy(to_space T *to, const from_space T *from, size_t count, event_t event) {  \
        return async_work_group_strided_copy(to, from, count, 1, event);                                               \
    }

#define DEFINE_FOR_ELEMENT(T, Element)                                                                                 \
    DEFINE_COPIES(T, Element, local, global, 1, stride)                                                                \
    DEFINE_COPIES(T, Element, global, local, stride, 1)                                                                \
    ND_BUILTIN void prefetch(const global T *p, size_t count) {}

#define DEFINE_FOR_TYPE(T, ...)                                                                                        \
    DEFINE_FOR_ELEMENT(T, T)                                                                                           \
    DEFINE_FOR_ELEMENT(T##2, T##2)                                                                                     \
    DEFINE_FOR_ELEMENT(T##3, T##4)                                                                                     \
    DEFINE_FOR_ELEMENT(T##4, T##4)                                                                                     \
    DEFINE_FOR_ELEMENT(T##8, T##8)                                                                                     \
    DEFINE_FOR_ELEMENT(T##16, T##16)
ND_NUMBERS(DEFINE_FOR_TYPE)

ND_BUILTIN void wait_group_events(int count, generic event_t *events) {
    __nd_barrier();
}

ND_BUILTIN void wait_group_events(int count, private event_t *events) {
    __nd_barrier();
}
