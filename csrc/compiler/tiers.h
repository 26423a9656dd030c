// How much effort a compilation takes, and which of a launch's slots it may turn into constants.
#pragma once

typedef enum {
    ND_TIER_ORACLE, // one work-item at a time
    ND_TIER_QUICK,
    ND_TIER_TUNED,
} nd_tier;

typedef enum {
    ND_FIX_NEVER,
    ND_FIX_IF_STABLE,
    ND_FIX_IF_RECURRING, // sets the lanes' strides, so a value that keeps coming back is worth code of its own
    ND_FIX_IF_ZERO,      // nearly always is; otherwise like ND_FIX_IF_STABLE
    ND_FIX_ALWAYS,
} nd_slot_policy;
