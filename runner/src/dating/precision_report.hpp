#pragma once

// The parts of a run's report on how much the data have said, and how much more they could.

#include "dating/calibration_report.hpp"
#include "stemcrown/report/interval_plot.hpp"
#include "stemcrown/report/units.hpp"

namespace stemcrown {

/// The median and the equal-tailed 95% range, times a factor.
report::IntervalPlot::Bar range_bar(const Summary& age, double factor);

/// Each node's prior beside its posterior. The cost has a limit, so a large tree has only its named
/// and calibrated nodes and its largest clades.
void add_node_priors(report::Page& page, const Analysis& analysis, const Posterior& posterior,
                     const CalibrationReport& calibrations, const report::ShownTime& time);

/// The infinite-sites plot (Yang and Rannala 2006), and whether more sequence would help.
void add_interval_widths(report::Page& page, const Analysis& analysis, const Posterior& posterior,
                         const Config& config, const report::ShownTime& time);

}  // namespace stemcrown
