// The native method of stemcrown.beast.Native for the kernel, over the C API.

#include <stdexcept>

#include "jni_common.hpp"

using namespace stemcrown::jni;

namespace {

// One of the caller's functions: Native.Terms.logDensity(index, x).
struct Term {
  JNIEnv* env;
  jobject terms;
  jmethodID method;
  int index;

  double operator()(double x, int offset = 0) const {
    const double value = env->CallDoubleMethod(terms, method, index + offset, x);
    if (env->ExceptionCheck() != JNI_FALSE) throw std::runtime_error("Java threw an exception");
    return value;
  }
};

// A clock's three functions follow each other, in this order.
enum ClockTerm { kMeanPrior, kVariancePrior, kOwnLaw, kClockTerms };

template <int kOffset>
double call(void* term, double x) {
  return (*static_cast<Term*>(term))(x, kOffset);
}

double call_law(void* term, int /*node*/, double relative_rate, double /*duration*/) {
  return call<kOwnLaw>(term, relative_rate);
}

}  // namespace

extern "C" JNIEXPORT jdouble JNICALL Java_stemcrown_beast_Native_propose(
    JNIEnv* env, jclass /*type*/, jlong prior, jintArray parent_array, jdoubleArray process_array,
    jintArray node_array, jdoubleArray spread_array, jintArray use_array, jobject terms,
    jdoubleArray age_array, jdoubleArray length_array, jdoubleArray parameter_array, jint rounds,
    jdouble reach, jdouble uniform) {
  const std::vector<int> parents = read(env, parent_array);
  const std::vector<double> process = read(env, process_array);
  const std::vector<int> nodes = read(env, node_array);
  const std::vector<double> spreads = read(env, spread_array);
  const std::vector<int> uses = read(env, use_array);
  std::vector<double> ages = read(env, age_array);
  std::vector<double> lengths = read(env, length_array);
  std::vector<double> parameters = read(env, parameter_array);

  jmethodID method = env->GetMethodID(env->GetObjectClass(terms), "logDensity", "(ID)D");
  std::vector<Term> functions(uses.size() + nodes.size());
  for (int i = 0; i < std::ssize(functions); ++i) functions[i] = {env, terms, method, i};
  std::vector<stemcrown_clock> clocks(parameters.size() / 2);
  for (std::size_t g = 0; g < clocks.size(); ++g) {
    const std::size_t first = kClockTerms * g;
    clocks[g] = {&lengths[g * ages.size()],
                 nullptr,
                 parameters[2 * g],
                 parameters[2 * g + 1],
                 uses[first + kMeanPrior] != 0 ? call<kMeanPrior> : nullptr,
                 uses[first + kVariancePrior] != 0 ? call<kVariancePrior> : nullptr,
                 uses[first + kOwnLaw] != 0 ? call_law : nullptr,
                 &functions[first]};
  }
  std::vector<stemcrown_age_factor> factors(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i)
    factors[i] = {nodes[i], call<0>, &functions[uses.size() + i], spreads[i]};

  const auto factor_count = static_cast<int>(factors.size());
  const stemcrown_epoch epoch =
      process.empty() ? stemcrown_epoch() : stemcrown_epoch{0, process[0], process[1], process[2]};
  stemcrown_kernel* kernel = nullptr;
  stemcrown_error error;
  stemcrown_status status =
      prior != 0 ? stemcrown_kernel_from_prior(prior_of(prior), factors.data(), factor_count,
                                               &kernel, &error)
                 : stemcrown_kernel_create(parents.data(), static_cast<int>(parents.size()), &epoch,
                                           process.empty() ? 0 : 1, factors.data(), factor_count,
                                           &kernel, &error);
  double log_hastings = 0;
  if (status == STEMCROWN_OK) {
    const stemcrown_kernel_options options{rounds, reach, /*unrooted=*/1};
    const double* cursor = &uniform;
    status = stemcrown_kernel_propose(kernel, ages.data(), clocks.data(),
                                      static_cast<int>(clocks.size()), &options, next_drawn,
                                      &cursor, &log_hastings, &error);
  }
  stemcrown_kernel_destroy(kernel);
  if (!pass_on(env, status, error)) return 0;
  for (std::size_t g = 0; g < clocks.size(); ++g) {
    parameters[2 * g] = clocks[g].mean_rate;
    parameters[2 * g + 1] = clocks[g].variance;
  }
  write(env, age_array, ages);
  write(env, length_array, lengths);
  write(env, parameter_array, parameters);
  return log_hastings;
}
