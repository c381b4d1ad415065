//===- Exports.cpp - What JavaScript calls --------------------------------===//
//
// lib/Target/WebAssembly/loader.mjs is the other side. It reads and writes the
// structs of tfimp.h itself.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Runtime/tfimp.h"

#include <cstddef>
#include <cstdlib>

// The loader's offsets. The last field of a struct vouches for the others.
static_assert(offsetof(tfimp_model, variable_count) == 32);
static_assert(offsetof(tfimp_entry, output_quantization) == 24);
static_assert(offsetof(tfimp_tensor_info, dtype) == 16);
static_assert(offsetof(tfimp_tensor, dtype) == 12 &&
              sizeof(tfimp_tensor) == 56);
static_assert(sizeof(tfimp_string) == 8 && sizeof(tfimp_quantization) == 8);

extern "C" {

[[clang::export_name("allocate")]] void *tfimpAllocate(size_t bytes) {
  return malloc(bytes ? bytes : 1);
}

[[clang::export_name("release")]] void tfimpReleaseBlock(void *block) {
  free(block);
}

[[clang::export_name("create")]] tfimp_instance *
tfimpCreate(const tfimp_model *model, uint64_t seed, uint64_t memoryLimit) {
  tfimp_options options = {
      .struct_size = sizeof options, .seed = seed, .memory_limit = memoryLimit};
  return tfimp_create(model, &options);
}

[[clang::export_name("getError")]] const char *
tfimpGetError(const tfimp_instance *instance) {
  return tfimp_error(instance);
}

[[clang::export_name("run")]] tfimp_status
tfimpRun(tfimp_instance *instance, const tfimp_entry *entry,
         const tfimp_tensor *inputs, tfimp_tensor *outputs, int64_t timeoutMs) {
  tfimp_run_options options = {.struct_size = sizeof options,
                               .timeout_ms = timeoutMs};
  return tfimp_run(instance, entry, inputs, entry->input_count, outputs,
                   entry->output_count, &options);
}

[[clang::export_name("getVariable")]] tfimp_status
tfimpGetVariable(tfimp_instance *instance, const char *name,
                 tfimp_tensor *value) {
  return tfimp_get_variable(instance, name, value);
}

[[clang::export_name("setVariable")]] tfimp_status
tfimpSetVariable(tfimp_instance *instance, const char *name,
                 const tfimp_tensor *value) {
  return tfimp_set_variable(instance, name, value);
}

[[clang::export_name("resetVariables")]] tfimp_status
tfimpResetVariables(tfimp_instance *instance) {
  return tfimp_reset_variables(instance);
}

/// The loader calls `body` through this, to catch what it throws.
[[clang::export_name("invoke")]] void tfimpInvoke(void (*body)(void *),
                                                  void *closure) {
  body(closure);
}

} // extern "C"
