//===- Format.cpp - Formats messages with the C library -------------------===//

#include "../Core/Platform.h"

#include <cstdio>

using namespace tfimport;

void runtime::tfimpPlatformFormat(char *buffer, size_t size, const char *format,
                                  va_list arguments) {
  vsnprintf(buffer, size, format, arguments);
}
