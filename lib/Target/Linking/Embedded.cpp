//===- Embedded.cpp - Files that the tools carry --------------------------===//

#include "Embedded.h"

using namespace tfimport;

// The assembler copies a file at once, where `#embed` makes a token of each
// byte.
#define TFIMP_EMBED(name, path)                                                \
  asm(".pushsection .rodata\n" #name "Begin: .incbin \"" path "\"\n" #name     \
      "End:\n.popsection");                                                    \
  extern "C" [[gnu::visibility("hidden")]] const char name##Begin[],           \
      name##End[];

TFIMP_EMBED(interfaceHeader, TFIMP_INTERFACE_HEADER)

// CMake writes Archives.inc from the calls of `carry_archive`. Several
// platforms may share a file.
#define TFIMP_FILE(name, path) TFIMP_EMBED(name, path)
#define TFIMP_ARCHIVE(name, platform, use)
#include "Archives.inc"
#undef TFIMP_FILE
#undef TFIMP_ARCHIVE

static constexpr embedded::Archive kArchives[] = {
#define TFIMP_FILE(name, path)
#define TFIMP_ARCHIVE(name, platform, use)                                     \
  {platform, embedded::Archive::use, name##Begin, name##End},
#include "Archives.inc"
#undef TFIMP_FILE
#undef TFIMP_ARCHIVE
};

std::span<const embedded::Archive> embedded::getArchives() { return kArchives; }

std::string_view embedded::getInterfaceHeader() {
  return {interfaceHeaderBegin, interfaceHeaderEnd};
}
