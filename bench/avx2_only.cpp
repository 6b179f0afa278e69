// In LD_PRELOAD, this keeps the kernels of the command line and of Python to AVX2.

#include <hwy/targets.h>

namespace {

[[gnu::constructor]] void restrict_to_avx2() {
  // Better targets have lower bits.
  hwy::SetSupportedTargetsForTest(hwy::SupportedTargets() & ~(HWY_AVX2 - 1));
}

}  // namespace
