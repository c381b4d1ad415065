//===- Imports.h - What a module asks of JavaScript -------------*- C++ -*-===//
//
// lib/Target/WebAssembly/loader.mjs defines these, and nothing else.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_PLATFORMS_WASM_IMPORTS_H
#define TFIMPORT_LIB_RUNTIME_PLATFORMS_WASM_IMPORTS_H

#include <cstdint>

#define TFIMP_IMPORT(name)                                                     \
  [[clang::import_module("tfimp"), clang::import_name(#name)]]

namespace tfimport::runtime::js {

/// Reads a clock that never goes back, in milliseconds.
TFIMP_IMPORT(now) double now();
TFIMP_IMPORT(random) uint32_t random();

/// Runs `body(closure)`. Returns false if that calls `abandon`.
TFIMP_IMPORT(attempt) bool attempt(void (*body)(void *), void *closure);
TFIMP_IMPORT(abandon) [[noreturn]] void abandon();

/// Throws an error, after which the module is not called again.
TFIMP_IMPORT(die) [[noreturn]] void die(const char *reason);

} // namespace tfimport::runtime::js

#endif // TFIMPORT_LIB_RUNTIME_PLATFORMS_WASM_IMPORTS_H
