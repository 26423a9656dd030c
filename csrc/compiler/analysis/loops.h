// Finds what unrolling needs to know about a loop, before memory is lowered.
#pragma once

#include "compiler/analysis/flow.h"

enum { ND_GUESSED_TRIPS = 5 }; // An inner loop is taken to make so many.

typedef struct {
    size_t size;       // This estimates one iteration, in plain instructions.
    bool is_promising; // It has a barrier or indexes a private array, and constant counters would simplify both.
    bool has_fixed_inner_loop, has_other_inner_loop;
} nd_loop_survey;

// Unrolling changes the flow, so a pass first lists all the loops that it has chosen.
typedef struct {
    LLVMBasicBlockRef header;
    unsigned copies;
} nd_unrolling;

nd_loop_survey nd_survey_loop(const nd_flow *flow, const nd_block *header);
// Gives the exact trip count, or else a very small limit on it, or else 0.
unsigned nd_known_trips(const nd_flow *flow, const nd_block *header);
bool nd_is_from_memory(LLVMValueRef value);
