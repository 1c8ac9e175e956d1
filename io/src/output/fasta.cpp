#include "stemcrown/io/output/fasta.hpp"

#include <fmt/format.h>

#include <cmath>

#include "output/fields.hpp"
#include "stemcrown/core/error.hpp"

namespace stemcrown {

std::string to_fasta(const Alignment& alignment) {
  const std::vector<double>& weights = alignment.weights;
  for (std::size_t column = 0; column < weights.size(); ++column) {
    if (weights[column] < 0 || std::fmod(weights[column], 1) != 0) {
      throw InputError(fmt::format(
          "column {} of the alignment stands for {} sites, but FASTA holds only whole numbers of "
          "sites; round the weights",
          column + 1, weights[column]));
    }
  }
  std::string out;
  for (std::size_t i = 0; i < alignment.rows.size(); ++i) {
    out += fmt::format(">{}\n", fields::replace_unsafe(alignment.names[i], ""));
    const std::string& row = alignment.rows[i];
    for (std::size_t column = 0; column < row.size(); ++column) {
      out.append(weights.empty() ? 1 : static_cast<std::size_t>(weights[column]), row[column]);
    }
    out += '\n';
  }
  return out;
}

}  // namespace stemcrown
