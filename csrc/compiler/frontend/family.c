// The block of memory that a family of programs shares.
#include "compiler/frontend/data.h"

#include "host/pages.h"

#include <stdlib.h>

void nd_found_family(nd_frontend *f) {
    nd_family *family = malloc(sizeof *family);
    if (!family)
        nd_frontend_refuse(f, ND_BUILD_OUT_OF_MEMORY, NULL);
    *family = (nd_family){.lock = PTHREAD_MUTEX_INITIALIZER};
    nd_join_family(f->program, family);
}

void nd_join_family(nd_program *program, nd_family *family) {
    program->family = family;
    if (family)
        family->references++;
}

// Kernels may hold addresses in the block, so it can never move. Pages that are not used cost nothing.
static void reserve_block(nd_frontend *f, nd_family *family) {
    void *block = nd_reserve_pages(ND_MAX_PROGRAM_DATA_BYTES);
    if (!block)
        nd_frontend_refuse(f, ND_BUILD_OUT_OF_MEMORY, "there is no address space for the program's variables");
    family->data = block;
}

// A failure stops here on its way out, to give up the lock.
static bool attempt(nd_frontend *f, void (*work)(nd_frontend *f)) {
    if (setjmp(f->on_failure))
        return false;
    if (!f->program->family->data)
        reserve_block(f, f->program->family);
    work(f);
    return true;
}

void nd_with_family(nd_frontend *f, void (*work)(nd_frontend *f)) {
    nd_family *family = f->program->family;
    jmp_buf usual;
    memcpy(usual, f->on_failure, sizeof usual);
    pthread_mutex_lock(&family->lock);
    family->arena.on_failure = &f->on_failure;
    bool has_succeeded = attempt(f, work);
    pthread_mutex_unlock(&family->lock);
    memcpy(f->on_failure, usual, sizeof usual);
    if (!has_succeeded)
        longjmp(f->on_failure, 1);
}

void nd_tell_family(nd_program *program) {
    nd_family *family = program->family;
    program->next_member = family->members;
    program->is_member = true;
    family->members = program;
    for (nd_program *member = program; member; member = member->next_member)
        member->module.data_size = family->data_size;
}

// Takes no lock, which a fork could leave held. That is why a member stays in the list.
void nd_leave_family(nd_program *program) {
    nd_family *family = program->family;
    if (!program->is_member)
        free(program);
    if (!family || --family->references)
        return;
    for (nd_program *member = family->members, *next; member; member = next) {
        next = member->next_member;
        free(member);
    }
    if (family->data)
        nd_release_pages(family->data, ND_MAX_PROGRAM_DATA_BYTES);
    nd_arena_release(&family->arena);
    free(family);
}
