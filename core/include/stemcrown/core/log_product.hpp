#pragma once

#include <cmath>

namespace stemcrown {

/// The log of a product of positive numbers, with far fewer logs than factors.
class LogProduct {
 public:
  void multiply(double factor) {
    constexpr double kLimit = 1e200;
    const double product = product_ * factor;
    if (product > 1 / kLimit && product < kLimit) {
      product_ = product;
    } else {
      log_ += std::log(product_) + std::log(factor);
      product_ = 1;
    }
  }
  double log() const { return log_ + std::log(product_); }

 private:
  double product_ = 1;
  double log_ = 0;
};

}  // namespace stemcrown
