//===- Windows.cpp - The record of Windows --------------------------------===//

#include "TFImport/Target/Platform.h"

using namespace mlir;
using namespace mlir::tfimp;
namespace runtime = tfimport::runtime;

/// Those that start with a capital are in kernel32.dll, and the others in the C
/// library.
static constexpr StringLiteral kSymbols[] = {
#include "StandardC.def"
    "_aligned_free",
    "_aligned_malloc",
    "_aligned_realloc",
    "_commit",
    "_errno",
    "_filelengthi64",
    "_fileno",
    "_fseeki64",
    "_wfopen",
    "rand_s",
    "AcquireSRWLockExclusive",
    "CloseHandle",
    "CreateFileW",
    "CreateHardLinkW",
    "CreateThread",
    "DeleteFileW",
    "FindClose",
    "FindFirstFileW",
    "FindNextFileW",
    "GetActiveProcessorCount",
    "GetCurrentProcess",
    "GetCurrentProcessId",
    "GetCurrentThreadId",
    "GetFileAttributesW",
    "GetFileSizeEx",
    "GetLastError",
    "GetModuleHandleExW",
    "GetProcAddress",
    "GetProcessAffinityMask",
    "GetStdHandle",
    "LoadLibraryExW",
    "MoveFileExW",
    "MultiByteToWideChar",
    "QueryPerformanceCounter",
    "QueryPerformanceFrequency",
    "ReleaseSRWLockExclusive",
    "Sleep",
    "SleepConditionVariableSRW",
    "SwitchToThread",
    "TlsAlloc",
    "TlsGetValue",
    "TlsSetValue",
    "WaitForSingleObject",
    "WakeAllConditionVariable",
    "WideCharToMultiByte",
    "WriteFile",
};

/// One object serves both MinGW's linker and MSVC's.
static bool isWindows(const llvm::Triple &triple) {
  return triple.getArch() == llvm::Triple::x86_64 &&
         triple.isOSBinFormatCOFF() &&
         (triple.isWindowsGNUEnvironment() ||
          triple.isWindowsMSVCEnvironment());
}

static constexpr Platform kPlatforms[] = {{
    .name = "x86_64-windows-gnu",
    .family = Family::Windows,
    .matches = isWindows,
    .baselineCPU = "x86-64",
    .featureOf64Bits = "+64bit",
    .selectFeatures = selectByName<runtime::kX86Features>,
    .linkerEmulation = "elf_x86_64",
    .ownSymbols = kSymbols,
}};

constinit const ArrayRef<Platform> tfimp::kWindowsPlatforms = kPlatforms;
