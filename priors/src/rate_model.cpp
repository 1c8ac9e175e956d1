#include "stemcrown/priors/rate_model.hpp"

namespace stemcrown {

std::vector<int> RateModel::free_entries() const {
  std::vector<int> indices;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].spec.is_free()) indices.push_back(static_cast<int>(i));
  }
  return indices;
}

std::vector<double> RateModel::medians() const {
  std::vector<double> values;
  values.reserve(entries.size());
  for (const Entry& entry : entries) values.push_back(entry.spec.quantile(0.5));
  return values;
}

RateModel RateModel::fixed(std::shared_ptr<const Diversification> model) {
  return {{}, [model = std::move(model)](std::span<const double>) { return model; }};
}

}  // namespace stemcrown
