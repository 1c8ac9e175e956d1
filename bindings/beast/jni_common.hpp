#pragma once

#include <jni.h>
#include <stemcrown/stemcrown.h>

#include <vector>

namespace stemcrown::jni {

inline std::vector<double> read(JNIEnv* env, jdoubleArray array) {
  std::vector<double> values(env->GetArrayLength(array));
  env->GetDoubleArrayRegion(array, 0, static_cast<jsize>(values.size()), values.data());
  return values;
}

inline std::vector<int> read(JNIEnv* env, jintArray array) {
  std::vector<int> values(env->GetArrayLength(array));
  env->GetIntArrayRegion(array, 0, static_cast<jsize>(values.size()), values.data());
  return values;
}

inline void write(JNIEnv* env, jdoubleArray array, const std::vector<double>& values) {
  env->SetDoubleArrayRegion(array, 0, static_cast<jsize>(values.size()), values.data());
}

/// Turns a failure into a Java exception, unless it came from one. Returns whether all is well.
inline bool pass_on(JNIEnv* env, stemcrown_status status, const stemcrown_error& error) {
  if (status != STEMCROWN_OK && env->ExceptionCheck() == JNI_FALSE) {
    const char* kind = status == STEMCROWN_BAD_INPUT ? "java/lang/IllegalArgumentException"
                                                     : "java/lang/IllegalStateException";
    env->ThrowNew(env->FindClass(kind), error.message);
  }
  return status == STEMCROWN_OK;
}

/// Java holds a prior as a number.
inline stemcrown_prior* prior_of(jlong handle) {
  return reinterpret_cast<stemcrown_prior*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

/// BEAST's generator has drawn the numbers beforehand, so that its seed fixes the run.
inline double next_drawn(void* cursor) { return *(*static_cast<const double**>(cursor))++; }

}  // namespace stemcrown::jni
