//===- ICUData.cpp - The data of a model that needs none of ICU's ---------===//

#include <unicode/utypes.h>

/// UTF-8, cases and scripts are built into ICU's code. The tables of the other
/// encodings take this one's place in a model that links Ops/Charsets.cpp.
extern "C"
    [[gnu::weak, gnu::aligned(16)]] const char U_ICUDATA_ENTRY_POINT[64] = {};
