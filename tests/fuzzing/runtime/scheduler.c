#include "scheduler.h"

enum { STACK_WORDS = 1 << 15, SAVED_REGISTERS = 6 };

typedef struct {
    work_item item;
    void **stack_pointer;
    bool has_returned;
    company with;
    uint32_t key;
    uint64_t offer;
} coroutine;

range launch;
uint64_t group_id[3], group_size[3];
work_item *self;
bool has_strayed;

static coroutine coroutines[MOST_ITEMS];
static _Alignas(16) void *stacks[MOST_ITEMS][STACK_WORDS];
static void **scheduler_stack_pointer;
static meeting current;
static void (*body)(void **);
static void **body_arguments;

// swapcontext would make a system call each time.
void switch_stacks(void ***from, void **to);
__asm__(".pushsection .text\n"
        "switch_stacks:\n"
        "push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret\n"
        ".popsection");

static void resume(coroutine *each) {
    self = &each->item;
    switch_stacks(&scheduler_stack_pointer, each->stack_pointer);
}

static void enter(void) {
    body(body_arguments);
    coroutine *own = &coroutines[self->linear_id];
    own->has_returned = true;
    switch_stacks(&own->stack_pointer, scheduler_stack_pointer);
}

const meeting *meet(company with, uint32_t key, uint64_t offer) {
    coroutine *own = &coroutines[self->linear_id];
    own->with = with;
    own->key = key;
    own->offer = offer;
    switch_stacks(&own->stack_pointer, scheduler_stack_pointer);
    return &current;
}

static bool waits_with(const coroutine *a, const coroutine *b) {
    return !a->has_returned && a->with == b->with && a->key == b->key;
}

static void release(coroutine *first, uint32_t count, const coroutine *leader) {
    current.count = count;
    for (uint32_t i = 0; i < count; i++) {
        current.is_present[i] = waits_with(&first[i], leader);
        current.offers[i] = first[i].offer;
    }
    for (current.own = 0; current.own < count; current.own++)
        if (current.is_present[current.own])
            resume(&first[current.own]);
}

static bool all_have_come(const coroutine *first, uint32_t count, const coroutine *leader) {
    for (uint32_t i = 0; i < count; i++) {
        bool is_awaited = leader->with == IN_GROUP || (leader->with == WITH_MASK && leader->key >> i & 1);
        if (is_awaited && !first[i].has_returned && !waits_with(&first[i], leader))
            return false;
    }
    return true;
}

// A turn of a loop ends before the next begins, and lanes that are behind catch up with the others.
static bool is_behind(const coroutine *a, const coroutine *b) {
    return a->item.depth != b->item.depth ? a->item.depth > b->item.depth : a->key < b->key;
}

static void run_sub_group(coroutine *first, uint32_t count) {
    for (;;) {
        const coroutine *leader = 0;
        for (const coroutine *each = first; each < first + count; each++)
            if (!each->has_returned && each->with != IN_GROUP && (!leader || is_behind(each, leader)) &&
                all_have_come(first, count, each))
                leader = each;
        if (!leader)
            return;
        release(first, count, leader);
    }
}

static bool run_group(void) {
    uint32_t count = (uint32_t)(group_size[0] * group_size[1] * group_size[2]);
    for (uint32_t i = 0; i < count; i++) {
        void **return_address = &stacks[i][STACK_WORDS - 2];
        *return_address = (void *)enter;
        work_item item = {
            {i % group_size[0], i / group_size[0] % group_size[1], i / group_size[0] / group_size[1]}, i, 0};
        coroutines[i] = (coroutine){.item = item, .stack_pointer = return_address - SAVED_REGISTERS};
        resume(&coroutines[i]);
    }
    for (;;) {
        for (uint32_t i = 0; i < count; i += LANES)
            run_sub_group(&coroutines[i], count - i < LANES ? count - i : LANES);
        const coroutine *leader = coroutines;
        while (leader < coroutines + count && leader->has_returned)
            leader++;
        if (leader == coroutines + count)
            return true;
        if (leader->with != IN_GROUP || !all_have_come(coroutines, count, leader))
            return false;
        release(coroutines, count, leader);
    }
}

bool run(const range *sizes, void (*kernel)(void **), void **arguments) {
    launch = *sizes;
    body = kernel;
    body_arguments = arguments;
    has_strayed = false;
    for (uint64_t group = 0;; group++) {
        uint64_t rest = group;
        for (int d = 0; d < 3; d++) {
            uint64_t step = launch.local_size[d], groups = (launch.size[d] + step - 1) / step;
            group_id[d] = rest % groups;
            group_size[d] = group_id[d] + 1 < groups ? step : launch.size[d] - group_id[d] * step;
            rest /= groups;
        }
        if (rest)
            return true;
        if (!run_group())
            return false;
    }
}
