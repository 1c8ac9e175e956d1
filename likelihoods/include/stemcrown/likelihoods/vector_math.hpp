#pragma once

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

}  // namespace stemcrown::vector_math
