#pragma once

#include <cstddef>
#include <span>

/// Loops over whole arrays, in the processor's best instructions.
namespace stemcrown::vector_math {

/// Of numbers between -700 and 700.
void exp(std::span<const double> in, double* out);

/// 2 asin(sqrt(p)) for each length, where p = saturation (1 - exp(-length / saturation)), and its
/// derivative in the length. `angles` may be `lengths`.
void arcsine(std::span<const double> lengths, double saturation, double* angles, double* slopes);

/// Adds the product of a symmetric matrix and a vector to `out`.
void add_product(const double* matrix, std::span<const double> vector, double* out);

/// Some rows of a matrix, `stride` numbers apart.
struct Rows {
  const double* values;
  int count;
  std::ptrdiff_t stride;
};

/// Adds `factor` times the dot product of row i of a and row j of b to out[i * stride + j]. The
/// rows' `length` is a multiple of 16. It is quickest if `a` has a few dozen rows at most.
void add_dot_products(Rows a, Rows b, int length, double factor, double* out,
                      std::ptrdiff_t stride);

}  // namespace stemcrown::vector_math
