#pragma once

#include <optional>
#include <string>
#include <vector>

namespace stemcrown::report {

/// Ranges of age side by side: a row for each node, with a bar for each kind of estimate.
struct IntervalPlot {
  struct Bar {
    double low;
    double middle;  ///< NaN if it has none.
    double high;    ///< If it is infinite, the bar runs to the edge.
  };
  struct Row {
    std::string label;
    std::vector<std::optional<Bar>> bars;  ///< By kind.
  };

  std::string title;
  std::string axis;
  std::vector<std::string> kinds;
  std::vector<Row> rows{};

  /// The axis is logarithmic if young nodes would otherwise be too small to see.
  std::string svg() const;
};

}  // namespace stemcrown::report
