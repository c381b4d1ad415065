//===- Files.h - Reads files and loads models -------------------*- C++ -*-===//
//
// A failure says what is wrong with the file; the caller says which one it is.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNNER_FILES_H
#define TFIMPORT_LIB_RUNNER_FILES_H

#include "TFImport/Runner/Array.h"

namespace tfimport::runner {

[[nodiscard]] Failure readFile(const std::string &path, std::string &contents);

[[nodiscard]] Failure writeNpy(const std::string &path, Array array);

/// Loads a compiled model, for as long as the process lasts.
[[nodiscard]] Failure loadModel(const std::string &path,
                                const tfimp_model *&model);

/// Fails for an array that `writeNpy` would not write whole.
[[nodiscard]] Failure checkFitsNpy(const Array &array);

[[nodiscard]] Failure writeBytes(const std::string &path,
                                 std::string_view bytes);

} // namespace tfimport::runner

#endif // TFIMPORT_LIB_RUNNER_FILES_H
