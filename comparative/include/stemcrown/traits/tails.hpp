#pragma once

namespace stemcrown::traits {

/// The chance of a statistic this large. Not a number if it is not, or without degrees of freedom.
double chi_square_tail(double statistic, int degrees);
double f_tail(double statistic, double degrees, double residual_degrees);

/// The statistic that has this chance. It is finite even if the chance has underflowed.
double chi_square_with_tail(double chance, int degrees);

/// The fall in the log determinant of the residuals' sums of squares that one idle term exceeds
/// with this chance. `spare` counts the residual degrees of freedom with the term.
double wilks_threshold(double chance, int traits, int spare);

}  // namespace stemcrown::traits
