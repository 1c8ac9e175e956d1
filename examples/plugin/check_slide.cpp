// Checks the plugin's move against the exact marginals of a calibrated prior.

#include <iostream>
#include <stemcrown/moves/prior_check.hpp>

#include "slide.hpp"

int main() {
  try {
    const stemcrown::test::MoveReport report = stemcrown::test::check_against_prior(Slide::make);
    for (const std::string& fault : report.faults) std::cout << fault << '\n';
    std::cout << "moved " << report.moved << " of the chains; the worst departure is "
              << report.worst << " standard errors\n";
    return report.faults.empty() && report.moved > 0 ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
