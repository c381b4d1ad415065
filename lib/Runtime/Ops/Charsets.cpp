//===- Charsets.cpp - Decodes other encodings than UTF-8 ------------------===//
//
// ICU's tables take 5 MB, so only a model that calls this function holds them.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Runtime/Functions.h"

#include <unicode/utypes.h>

using namespace tfimport::runtime;

#ifdef TFIMP_ICU_TABLES
#define TFIMP_QUOTE(name) #name
#define TFIMP_DEFINE_TABLES(name)                                              \
  asm(".pushsection .rodata.icu, \"a\"\n.balign 16\n"                          \
      ".globl " TFIMP_QUOTE(name) "\n" TFIMP_QUOTE(                            \
          name) ":\n"                                                          \
                ".incbin \"" TFIMP_ICU_TABLES "\"\n.popsection")
TFIMP_DEFINE_TABLES(U_ICUDATA_ENTRY_POINT);
#endif

extern "C" bool
tfimpUnicodeDecodeCharset(Call *call,
                          const UnicodeDecodeCharsetOperands &operands,
                          const UnicodeDecodeCharsetResults &results) {
  return tfimpUnicodeDecode(call, operands, results);
}
