// Compiled once for each instruction set, since Eigen has no run-time dispatch. CMakeLists.txt
// renames Eigen's namespace in each build, so that the linker cannot mix their instantiations.
#include "kernels.h"

#include <Eigen/Cholesky>

namespace spikemotion::linalg {
namespace {

using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Input = Eigen::Map<const RowMajor, Eigen::Unaligned, Eigen::OuterStride<>>;
using Output = Eigen::Map<RowMajor, Eigen::Unaligned, Eigen::OuterStride<>>;

Input map_view(View<const float> view) {
  return {view.data, view.rows, view.columns, Eigen::OuterStride<>(view.stride)};
}

Output map_view(View<float> view) {
  return {view.data, view.rows, view.columns, Eigen::OuterStride<>(view.stride)};
}

void multiply_transposed(View<const float> a, View<const float> b, View<float> result) {
  map_view(result).noalias() = map_view(a) * map_view(b).transpose();
}

void multiply(View<const float> a, View<const float> b, View<float> result) {
  map_view(result).noalias() = map_view(a) * map_view(b);
}

bool solve(double* system, std::ptrdiff_t size, double* right_sides, std::ptrdiff_t count) {
  Eigen::Map<Eigen::MatrixXd> matrix(system, size, size);
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> factors(matrix);
  if (factors.info() != Eigen::Success) return false;
  Eigen::Map<Eigen::MatrixXd> solution(right_sides, size, count);
  factors.solveInPlace(solution);
  return true;
}

}  // namespace

const Kernels SPIKEMOTION_INSTRUCTION_SET = {multiply_transposed, multiply, solve};

}  // namespace spikemotion::linalg
