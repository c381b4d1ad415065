//===- Win32.h - The functions of Windows that models call ------*- C++ -*-===//
//
// This folder is compiled as if for Linux, like the rest of the runtime, and so
// cannot include windows.h. Each function is also a name in the platform's
// record.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_PLATFORMS_WINDOWS_WIN32_H
#define TFIMPORT_LIB_RUNTIME_PLATFORMS_WINDOWS_WIN32_H

#include <cstddef>
#include <cstdint>
#include <cstdio>

namespace tfimport::runtime::win32 {

using Handle = void *;

struct FindData {
  uint32_t attributes, times[6], size[2], reserved[2];
  char16_t name[260], shortName[14];
};

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

// kernel32.dll
void AcquireSRWLockExclusive(void **lock);
int CloseHandle(Handle handle);
Handle CreateFileW(const char16_t *path, uint32_t access, uint32_t sharing,
                   void *security, uint32_t disposition, uint32_t flags,
                   Handle pattern);
int CreateHardLinkW(const char16_t *newPath, const char16_t *path,
                    void *security);
Handle CreateThread(void *security, size_t stackBytes, void *(*start)(void *),
                    void *argument, uint32_t flags, uint32_t *id);
int DeleteFileW(const char16_t *path);
int FindClose(Handle search);
Handle FindFirstFileW(const char16_t *pattern, FindData *found);
int FindNextFileW(Handle search, FindData *found);
uint32_t GetActiveProcessorCount(uint16_t group);
Handle GetCurrentProcess();
uint32_t GetCurrentProcessId();
uint32_t GetCurrentThreadId();
uint32_t GetFileAttributesW(const char16_t *path);
int GetFileSizeEx(Handle file, int64_t *size);
uint32_t GetLastError();
int GetModuleHandleExW(uint32_t flags, const void *nameOrAddress,
                       Handle *library);
void *GetProcAddress(Handle library, const char *name);
int GetProcessAffinityMask(Handle process, uint64_t *own, uint64_t *all);
Handle GetStdHandle(int32_t stream);
Handle LoadLibraryExW(const char16_t *name, Handle reserved, uint32_t flags);
int MoveFileExW(const char16_t *path, const char16_t *newPath, uint32_t flags);
int MultiByteToWideChar(uint32_t codePage, uint32_t flags, const char *from,
                        int fromSize, char16_t *to, int toSize);
int QueryPerformanceCounter(int64_t *ticks);
int QueryPerformanceFrequency(int64_t *ticksPerSecond);
void ReleaseSRWLockExclusive(void **lock);
void Sleep(uint32_t milliseconds);
int SleepConditionVariableSRW(void **condition, void **lock,
                              uint32_t milliseconds, uint32_t flags);
int SwitchToThread();
uint32_t TlsAlloc();
void *TlsGetValue(uint32_t slot);
int TlsSetValue(uint32_t slot, void *value);
uint32_t WaitForSingleObject(Handle handle, uint32_t milliseconds);
void WakeAllConditionVariable(void **condition);
int WideCharToMultiByte(uint32_t codePage, uint32_t flags, const char16_t *from,
                        int fromSize, char *to, int toSize, const char *unknown,
                        int *usedUnknown);
int WriteFile(Handle file, const void *data, uint32_t size, uint32_t *written,
              void *overlapped);

// Both of its C libraries, ucrtbase.dll and msvcrt.dll.
void _aligned_free(void *memory);
void *_aligned_malloc(size_t bytes, size_t alignment);
void *_aligned_realloc(void *memory, size_t bytes, size_t alignment);
int _commit(int descriptor);
int *_errno();
int64_t _filelengthi64(int descriptor);
int _fileno(FILE *file);
int _fseeki64(FILE *file, int64_t offset, int origin);
FILE *_wfopen(const char16_t *path, const char16_t *mode);
int rand_s(uint32_t *number);

} // extern "C"
// NOLINTEND(readability-identifier-naming)

} // namespace tfimport::runtime::win32

#endif // TFIMPORT_LIB_RUNTIME_PLATFORMS_WINDOWS_WIN32_H
