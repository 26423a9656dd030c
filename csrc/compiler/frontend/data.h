// These steps place a program's variables and constants in memory.
#pragma once

#include "compiler/frontend/frontend.h"

#include <pthread.h>

// Gives each kernel private copies of the constants that hold an address which only a launch knows.
void nd_initialise_at_launch(nd_frontend *f);

// Returns an instruction that refers to a variable or function, perhaps through constants, or NULL if there is none.
LLVMValueRef nd_find_use(nd_frontend *f, LLVMValueRef global);

// Returns the name as the source spells it.
const char *nd_variable_name(nd_frontend *f, LLVMValueRef variable);

// Ends the build if the data have no room for a variable that ends here.
void nd_check_room(nd_frontend *f, const nd_definition *variable, size_t end);

// Places the product's variables, and gives them their first values.
void nd_lay_out_data(nd_frontend *f);

// CUDA programs can share their variables: a source does so with the same source plus more instances of templates.
// Such programs are the members of a pool, and their data lie in its one block, which grows in place.
struct nd_variable_pool {
    _Atomic size_t references;
    pthread_mutex_t lock; // held by the member that is laying out its data
    nd_arena arena;
    char *data; // NULL until a member has a variable that can change
    size_t data_size;
    ND_LIST(nd_variable) variables; // those that have their first values
    nd_program *members;            // that use `data`, including the destroyed ones, of which only a shell is left
};

// Makes the program the only member of a new pool.
void nd_create_pool(nd_frontend *f);
void nd_join_pool(nd_program *program, nd_variable_pool *pool);
// Calls `work` under the pool's lock, once the pool has a block.
void nd_with_pool(nd_frontend *f, void (*work)(nd_frontend *f));
// Lets every member reach all that the program, which now uses the block, has put there.
void nd_publish_to_pool(nd_program *program);
// Frees the struct of a program that holds nothing else, now or with its pool.
void nd_leave_pool(nd_program *program);
