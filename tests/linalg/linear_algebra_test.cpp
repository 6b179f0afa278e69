#include <hwy/targets.h>
#include <map>

#include "linalg/kernels.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/core/random.h"
#include "spikemotion/linalg/linear_algebra.h"
#include "support/support.h"

namespace spikemotion {
namespace {

using ::testing::FloatNear;
using ::testing::Pointwise;

Matrix make_normal_matrix(size_t rows, size_t columns) {
  Random random(rows * columns);
  Matrix matrix(rows, columns);
  for (float& value : matrix.values) value = static_cast<float>(random.normal());
  return matrix;
}

// a x transpose(b).
std::vector<float> compute_plain_products(const Matrix& a, const Matrix& b) {
  std::vector<float> products;
  for (size_t i = 0; i < a.rows * b.rows; ++i) {
    double sum = 0;
    for (size_t k = 0; k < a.columns; ++k) sum += double{a.at(i / b.rows, k)} * b.at(i % b.rows, k);
    products.push_back(static_cast<float>(sum));
  }
  return products;
}

std::map<std::string, linalg::Kernels> get_supported_kernels() {
  std::map<std::string, linalg::Kernels> kernels = {{"baseline", linalg::baseline}};
#ifdef __x86_64__
  if ((hwy::SupportedTargets() & HWY_AVX2) != 0) kernels["avx2"] = linalg::avx2;
  if ((hwy::SupportedTargets() & HWY_AVX3) != 0) kernels["avx512"] = linalg::avx512;
#endif
  return kernels;
}

TEST(linalg_kernels, products_on_every_instruction_set) {
  const Matrix a = make_normal_matrix(41, 2100);
  const Matrix b = make_normal_matrix(5, 2100);
  const Matrix transposed = transpose_matrix(b);
  const std::vector<float> expected = compute_plain_products(a, b);
  for (const auto& [name, kernels] : get_supported_kernels()) {
    std::vector<float> actual(expected.size(), NAN);
    const linalg::View<const float> left{a.values.data(), 41, 2100, 2100};
    kernels.multiply_transposed(left, {b.values.data(), 5, 2100, 2100}, {actual.data(), 41, 5, 5});
    EXPECT_THAT(actual, Pointwise(FloatNear(1e-3), expected)) << name;
    std::ranges::fill(actual, NAN);
    kernels.multiply(left, {transposed.values.data(), 2100, 5, 5}, {actual.data(), 41, 5, 5});
    EXPECT_THAT(actual, Pointwise(FloatNear(1e-3), expected)) << name;
  }
}

TEST(linalg_kernels, solver_on_every_instruction_set) {
  constexpr size_t kSize = 70;
  const Matrix factors = make_normal_matrix(kSize, 100);
  const std::vector<float> gram = compute_plain_products(factors, factors);
  const Matrix expected = make_normal_matrix(2, kSize);
  Matrix matrix(kSize, kSize);
  matrix.values = gram;
  for (const auto& [name, kernels] : get_supported_kernels()) {
    std::vector<double> system(std::from_range, gram);
    std::vector<double> solution(std::from_range, compute_plain_products(expected, matrix));
    ASSERT_TRUE(kernels.solve(system.data(), kSize, solution.data(), 2)) << name;
    EXPECT_THAT(solution, Pointwise(::testing::DoubleNear(1e-4), expected.values)) << name;
    std::array<double, 4> indefinite = {1, 2, 2, 1};
    EXPECT_FALSE(kernels.solve(indefinite.data(), 2, solution.data(), 1)) << name;
  }
}

TEST(linear_algebra, tiles_cover_matrix) {
  for (const auto& [a_rows, b_rows, columns] : {std::tuple(1, 1, 1), {200, 7, 9}, {3, 4100, 5}}) {
    const Matrix a = make_normal_matrix(a_rows, columns);
    const Matrix b = make_normal_matrix(b_rows, columns);
    const auto is_product = Pointwise(FloatNear(1e-4), compute_plain_products(a, b));
    EXPECT_THAT(compute_dot_products(a, b).values, is_product);
    EXPECT_THAT(multiply_matrices(a, transpose_matrix(b)).values, is_product);
    const Matrix gram = compute_gram(a);
    EXPECT_THAT(gram.values, Pointwise(FloatNear(1e-4), compute_plain_products(a, a)));
    EXPECT_TRUE(gram == transpose_matrix(gram));
  }
}

TEST(linear_algebra, thread_count_has_no_effect) {
  const Matrix a = make_normal_matrix(300, 700);
  Matrix serial;
  with_threads(1, [&] { serial = compute_gram(a); });
  EXPECT_TRUE(serial == compute_gram(a));
}

TEST(linear_algebra, eigenpairs) {
  const Matrix matrix = compute_gram(make_normal_matrix(6, 10));
  const auto [values, vectors] = decompose_symmetric(matrix);
  EXPECT_TRUE(std::ranges::is_sorted(values));
  std::vector<float> scaled = vectors.values;
  for (size_t i = 0; i < scaled.size(); ++i) scaled[i] *= values[i / 6];
  EXPECT_THAT(compute_plain_products(vectors, matrix), Pointwise(FloatNear(1e-4), scaled));
  for (size_t i = 0; i < 6; ++i) EXPECT_NEAR(compute_squared_norm(vectors.row(i)), 1, 1e-5);
}

TEST(linear_algebra, squared_norm) {
  EXPECT_EQ(compute_squared_norm(std::array<float, 11>{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}), 506);
}

}  // namespace
}  // namespace spikemotion
