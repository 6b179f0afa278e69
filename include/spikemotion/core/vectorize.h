#pragma once

/// Before a function of plain loops: also compiles it for AVX2, and selects the version at load
/// time. Both versions round alike. The sanitizers' runtimes start too late for that selection.
#if defined(__x86_64__) && !defined(SPIKEMOTION_SANITIZED) && !defined(__clang__)
#define SPIKEMOTION_VECTORIZE [[gnu::target_clones("avx2", "default")]]
#else
#define SPIKEMOTION_VECTORIZE
#endif
