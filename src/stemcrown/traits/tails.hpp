#pragma once

namespace stemcrown::traits {

/// The chance of a statistic this large. Not a number if it is not, or without degrees of freedom.
double chi_square_tail(double statistic, int degrees);
double f_tail(double statistic, int degrees, int residual_degrees);

/// The penalty of Baraud, Giraud and Huet (2009) for a model with this many shifts, of which there
/// are `classes` that the data could tell apart.
double shift_penalty(int tips, int shifts, double classes);

}  // namespace stemcrown::traits
