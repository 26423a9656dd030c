// The pipeline as a table of steps.
#pragma once

#include "compiler/ir/compilation.h"

typedef struct nd_step {
    const char *name;                     // A step of LLVM's is named by its passes, as `opt -passes=` takes them.
    void (*pass)(nd_compilation *c);      // This is NULL for a step of LLVM's.
    bool (*is_needed)(nd_compilation *c); // This may be NULL, for always.
    nd_stage stage;                       // The step works towards this one.
    unsigned tiers;                       // This has a bit for each nd_tier, and one more for watched code.
    unsigned flags;
    const char *why; // it stands where it does
} nd_step;

extern const nd_step nd_steps[];
extern const size_t nd_step_count;
extern const char *const nd_stage_names[];

// Runs the steps that lead to the stage from the one before it.
void nd_run_stage(nd_compilation *c, nd_stage stage);
// Runs one step, whatever its conditions.
void nd_run_step(nd_compilation *c, const nd_step *step);
