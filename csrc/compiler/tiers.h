// How much effort a compilation takes, and which of a launch's slots it may turn into constants.
#pragma once

typedef enum {
    ND_TIER_ORACLE, // This runs one work-item at a time.
    ND_TIER_QUICK,
    ND_TIER_TUNED,
} nd_tier;

typedef enum {
    ND_FIX_NEVER,
    ND_FIX_IF_STABLE,
    ND_FIX_IF_RECURRING, // The slot sets the lanes' strides, so a value that keeps coming back earns its own code.
    ND_FIX_IF_ZERO,      // The slot is nearly always zero. Otherwise this is like ND_FIX_IF_STABLE.
    ND_FIX_ALWAYS,
} nd_slot_policy;
