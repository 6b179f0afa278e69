#pragma once

// Include before Highway. Each target compiles the kernels once more, so only AVX-512, AVX2, SSE4
// and the architecture's baseline are enabled. SVE's sizeless vectors cannot be array elements.
#define HWY_DISABLED_TARGETS                                  \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_SSE2 | HWY_EMU128 | \
     (HWY_NEON_WITHOUT_AES != 0 ? HWY_NEON_WITHOUT_AES : HWY_NEON)))
#include <hwy/detect_targets.h>

// Highway 1.0 lacks these targets.
#ifndef HWY_SSE2
#define HWY_SSE2 0
#endif
#ifndef HWY_NEON_WITHOUT_AES
#define HWY_NEON_WITHOUT_AES 0
#endif

/// Precedes a fixed-length loop over an array of vectors, so that they stay in registers. Unrolled
/// sanitizer checks would take minutes to compile.
#ifdef SPIKEMOTION_SANITIZED
#define SPIKEMOTION_UNROLL
#else
#define SPIKEMOTION_UNROLL _Pragma("GCC unroll 1024")
#endif
