// Keeps the pool in which several programs share their variables.
#include "compiler/frontend/data.h"

#include "host/pages.h"

#include <stdlib.h>

void nd_create_pool(nd_frontend *f) {
    nd_variable_pool *pool = malloc(sizeof *pool);
    if (!pool)
        nd_frontend_refuse(f, ND_BUILD_OUT_OF_MEMORY, NULL);
    *pool = (nd_variable_pool){.lock = PTHREAD_MUTEX_INITIALIZER};
    nd_join_pool(f->program, pool);
}

void nd_join_pool(nd_program *program, nd_variable_pool *pool) {
    program->pool = pool;
    if (pool)
        pool->references++;
}

// Kernels may hold addresses in the block, so it can never move. Pages that are not used cost nothing.
static void reserve_block(nd_frontend *f, nd_variable_pool *pool) {
    void *block = nd_reserve_pages(ND_MAX_PROGRAM_DATA_BYTES);
    if (!block)
        nd_frontend_refuse(f, ND_BUILD_OUT_OF_MEMORY, "there is no address space for the program's variables");
    pool->data = block;
}

// A failure stops here on its way out, to give up the lock.
static bool attempt(nd_frontend *f, void (*work)(nd_frontend *f)) {
    if (setjmp(f->on_failure))
        return false;
    if (!f->program->pool->data)
        reserve_block(f, f->program->pool);
    work(f);
    return true;
}

void nd_with_pool(nd_frontend *f, void (*work)(nd_frontend *f)) {
    nd_variable_pool *pool = f->program->pool;
    jmp_buf usual;
    memcpy(usual, f->on_failure, sizeof usual);
    pthread_mutex_lock(&pool->lock);
    pool->arena.on_failure = &f->on_failure;
    bool has_succeeded = attempt(f, work);
    pthread_mutex_unlock(&pool->lock);
    memcpy(f->on_failure, usual, sizeof usual);
    if (!has_succeeded)
        longjmp(f->on_failure, 1);
}

void nd_publish_to_pool(nd_program *program) {
    nd_variable_pool *pool = program->pool;
    program->next_member = pool->members;
    program->is_member = true;
    pool->members = program;
    for (nd_program *member = program; member; member = member->next_member)
        member->module.data_size = pool->data_size;
}

// Takes no lock, which a fork could leave held. That is why a member stays in the list.
void nd_leave_pool(nd_program *program) {
    nd_variable_pool *pool = program->pool;
    if (!program->is_member)
        free(program);
    if (!pool || --pool->references)
        return;
    for (nd_program *member = pool->members, *next; member; member = next) {
        next = member->next_member;
        free(member);
    }
    if (pool->data)
        nd_release_pages(pool->data, ND_MAX_PROGRAM_DATA_BYTES);
    nd_arena_release(&pool->arena);
    free(pool);
}
