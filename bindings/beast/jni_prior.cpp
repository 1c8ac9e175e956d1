// The native methods of stemcrown.beast.Native for the prior, over the C API.

#include <string>

#include "jni_common.hpp"

using namespace stemcrown::jni;

extern "C" {

JNIEXPORT jlong JNICALL Java_stemcrown_beast_Native_create(JNIEnv* env, jclass /*type*/,
                                                           jintArray parent_array,
                                                           jintArray node_array,
                                                           jobjectArray densities,
                                                           jobjectArray numbers, jdouble origin) {
  const std::vector<int> parents = read(env, parent_array);
  const std::vector<int> nodes = read(env, node_array);
  std::vector<std::string> names(nodes.size());
  std::vector<std::vector<double>> values(nodes.size());  // The bounds, and then the parameters.
  std::vector<stemcrown_calibration> calibrations;
  for (jsize i = 0; i < std::ssize(nodes); ++i) {
    env->PushLocalFrame(2);
    auto* name = static_cast<jstring>(env->GetObjectArrayElement(densities, i));
    names[i].resize(env->GetStringUTFLength(name));
    env->GetStringUTFRegion(name, 0, env->GetStringLength(name), names[i].data());
    values[i] = read(env, static_cast<jdoubleArray>(env->GetObjectArrayElement(numbers, i)));
    env->PopLocalFrame(nullptr);
    calibrations.push_back({nodes[i], values[i][0], values[i][1],
                            names[i].empty() ? nullptr : names[i].c_str(), values[i].data() + 2,
                            static_cast<int>(values[i].size()) - 2});
  }
  stemcrown_prior* prior = nullptr;
  stemcrown_error error;
  pass_on(env,
          stemcrown_prior_create(parents.data(), static_cast<int>(parents.size()),
                                 calibrations.data(), static_cast<int>(calibrations.size()),
                                 nullptr, 0, origin, &prior, &error),
          error);
  return reinterpret_cast<jlong>(prior);
}

JNIEXPORT jlong JNICALL Java_stemcrown_beast_Native_withRates(JNIEnv* env, jclass /*type*/,
                                                              jlong handle, jdouble birth,
                                                              jdouble death, jdouble sampling) {
  const stemcrown_epoch rates{0, birth, death, sampling};
  stemcrown_prior* changed = nullptr;
  stemcrown_error error;
  pass_on(env, stemcrown_prior_with_rates(prior_of(handle), &rates, 1, &changed, &error), error);
  return reinterpret_cast<jlong>(changed);
}

JNIEXPORT void JNICALL Java_stemcrown_beast_Native_destroy(JNIEnv* /*env*/, jclass /*type*/,
                                                           jlong handle) {
  stemcrown_prior_destroy(prior_of(handle));
}

JNIEXPORT jdouble JNICALL Java_stemcrown_beast_Native_logDensity(JNIEnv* env, jclass /*type*/,
                                                                 jlong handle, jdoubleArray ages,
                                                                 jboolean joint) {
  double value = 0;
  stemcrown_error error;
  const auto density = joint != JNI_FALSE ? stemcrown_log_joint_density : stemcrown_log_density;
  pass_on(env, density(prior_of(handle), read(env, ages).data(), &value, &error), error);
  return value;
}

JNIEXPORT jdouble JNICALL Java_stemcrown_beast_Native_redraw(JNIEnv* env, jclass /*type*/,
                                                             jlong handle, jint node,
                                                             jdoubleArray age_array,
                                                             jdoubleArray uniforms) {
  std::vector<double> ages = read(env, age_array);
  const std::vector<double> drawn = read(env, uniforms);
  const double* cursor = drawn.data();
  double log_hastings = 0;
  stemcrown_error error;
  const stemcrown_status status =
      node < 0 ? stemcrown_draw(prior_of(handle), ages.data(), next_drawn, &cursor, &error)
               : stemcrown_propose(prior_of(handle), node, ages.data(), next_drawn, &cursor,
                                   &log_hastings, &error);
  write(env, age_array, ages);
  pass_on(env, status, error);
  return log_hastings;
}
}
