//===- Embedded.h - Files that the tools carry ------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_LINKING_EMBEDDED_H
#define TFIMPORT_LIB_TARGET_LINKING_EMBEDDED_H

#include <span>
#include <string_view>

namespace tfimport::embedded {

/// An archive of lib/Runtime, or of a library that it calls.
struct Archive {
  /// Which models link it.
  enum Use { Always, WithHeap, WithoutHeap };

  /// The `name` of a `Platform`.
  std::string_view platform;
  Use use;
  const char *begin, *end;
};

/// Returns the archives of every platform whose runtime was built.
std::span<const Archive> getArchives();

/// Returns the text of tfimp.h.
std::string_view getInterfaceHeader();

} // namespace tfimport::embedded

#endif // TFIMPORT_LIB_TARGET_LINKING_EMBEDDED_H
