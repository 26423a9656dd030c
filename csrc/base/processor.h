// The two things that the runtime asks of the processor directly.
#pragma once

#include <xmmintrin.h>

static inline void nd_spin_once(void) {
    _mm_pause();
}

// Rounds to nearest, keeps denormals and masks exceptions. Returns the mode to restore.
static inline unsigned nd_enter_default_float_mode(void) {
    enum { DEFAULT_MODE = 0x1f80, RAISED_FLAGS = 0x3f };
    unsigned mode = _mm_getcsr();
    if ((mode & ~RAISED_FLAGS) != DEFAULT_MODE)
        _mm_setcsr(DEFAULT_MODE);
    return mode;
}

static inline void nd_restore_float_mode(unsigned mode) {
    if (_mm_getcsr() != mode)
        _mm_setcsr(mode);
}
