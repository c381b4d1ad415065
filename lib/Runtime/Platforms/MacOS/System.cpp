//===- System.cpp - The clocks, threads and files of macOS ----------------===//
//
// This file is compiled as if for Linux, like the rest of the runtime, and so
// declares what it uses of the system. Each function is also a name in the
// platform's record.
//
//===----------------------------------------------------------------------===//

#include "../../Hosted/System.h"
#include "../../Checkpoint/FileSystem.h"
#include "../POSIX/Native.h"

#include <array>

// Intel's Macs keep the plain names for older structs.
#ifdef __x86_64__
#define TFIMP_INODE64(name) name "$INODE64"
#else
#define TFIMP_INODE64(name) name
#endif

namespace {
/// The types of pthreads start with a signature, and are opaque otherwise.
struct NativeMutex {
  int64_t signature = 0x32aaaba7, opaque[7] = {};
};
struct Condition {
  int64_t signature = 0x3cb0b1bb, opaque[5] = {};
};
struct ThreadAttributes {
  int64_t opaque[8];
};

struct NativeStatus {
  int32_t device;
  uint16_t mode, links;
  uint64_t inode;
  uint32_t user, group, specialDevice;
  int64_t times[8];
  int64_t size;
  int64_t rest[5];
};
static_assert(sizeof(NativeStatus) == 144);

struct FolderEntry {
  uint64_t inode, position;
  uint16_t size, nameSize;
  uint8_t kind;
  char name[1024];
};
} // namespace

// The labels keep these apart from what Linux's headers declare.
namespace darwin {
int *findErrno() asm("__error");
uint64_t readClock(int clock) asm("clock_gettime_nsec_np");
int querySystem(const char *name, void *value, size_t *size, void *newValue,
                size_t newSize) asm("sysctlbyname");

int lock(void *mutex) asm("pthread_mutex_lock");
int unlock(void *mutex) asm("pthread_mutex_unlock");
int wait(void *condition, void *mutex) asm("pthread_cond_wait");
int broadcast(void *condition) asm("pthread_cond_broadcast");
int maskSignals(int how, const uint32_t *signals,
                uint32_t *previous) asm("pthread_sigmask");
int createAttributes(void *attributes) asm("pthread_attr_init");
int setStackSize(void *attributes,
                 size_t bytes) asm("pthread_attr_setstacksize");
int destroyAttributes(void *attributes) asm("pthread_attr_destroy");
int createThread(uintptr_t *thread, void *attributes, void *(*start)(void *),
                 void *argument) asm("pthread_create");

int open(const char *path, int flags, ...) asm("open");
int getStatus(const char *path, void *status) asm(TFIMP_INODE64("stat"));
int getStatus(int descriptor, void *status) asm(TFIMP_INODE64("fstat"));
void *openFolder(const char *path) asm(TFIMP_INODE64("opendir"));
void *readFolder(void *listing) asm(TFIMP_INODE64("readdir"));
int closeFolder(void *listing) asm("closedir");
} // namespace darwin

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int *__errno_location() noexcept { return darwin::findErrno(); }

namespace tfimport::runtime {

int64_t system::readNanoseconds() {
  constexpr int kUptime = 8;
  return int64_t(darwin::readClock(kUptime));
}

int64_t system::readCoarseNanoseconds() { return readNanoseconds(); }

namespace {
/// macOS has had a public way to wait on an address only since 14.4.
struct Sleepers {
  NativeMutex mutex;
  Condition condition;
};
} // namespace

static Sleepers &findSleepers(void *word) {
  // A prime, since the words lie at regular distances.
  static constinit std::array<Sleepers, 31> table;
  return table[reinterpret_cast<uintptr_t>(word) % table.size()];
}

void system::sleepWhile(std::atomic<uint32_t> &word, uint32_t value) {
  Sleepers &sleepers = findSleepers(&word);
  darwin::lock(&sleepers.mutex);
  if (word == value)
    darwin::wait(&sleepers.condition, &sleepers.mutex);
  darwin::unlock(&sleepers.mutex);
}

void system::wake(std::atomic<uint32_t> &word) {
  Sleepers &sleepers = findSleepers(&word);
  darwin::lock(&sleepers.mutex);
  darwin::broadcast(&sleepers.condition);
  darwin::unlock(&sleepers.mutex);
}

system::Thread system::startThread(void *(*function)(void *), void *argument) {
  constexpr int kSetMask = 3;
  uint32_t all = ~0U, previous;
  darwin::maskSignals(kSetMask, &all, &previous);
  ThreadAttributes attributes;
  darwin::createAttributes(&attributes);
  darwin::setStackSize(&attributes, kThreadStackBytes);
  Thread thread;
  if (darwin::createThread(&thread, &attributes, function, argument) != 0)
    thread = 0;
  darwin::destroyAttributes(&attributes);
  darwin::maskSignals(kSetMask, &previous, nullptr);
  return thread;
}

system::CPUSet system::getCPUs(bool) { return {}; }
void system::placeThread(Thread, const CPUSet &) {}

int32_t system::getCPULimit() {
  int32_t count = 1;
  size_t size = sizeof count;
  darwin::querySystem("hw.activecpu", &count, &size, nullptr, 0);
  return count;
}

void system::preferHugePages(void *, int64_t) {}
void system::discardPages(void *, int64_t) {}

static bool readStatus(auto file, native::Status &status) {
  constexpr uint16_t kKindMask = 0170000, kRegular = 0100000;
  NativeStatus found;
  if (darwin::getStatus(file, &found) != 0)
    return false;
  status = {found.inode, found.size, (found.mode & kKindMask) == kRegular};
  return true;
}

bool native::getStatus(const char *path, Status &status) {
  return readStatus(path, status);
}

bool native::getStatus(int descriptor, Status &status) {
  return readStatus(descriptor, status);
}

int native::openOrCreate(const char *path) {
  constexpr int kReadAndWrite = 2, kCreate = 0x200, kCloseOnExec = 0x1000000;
  return darwin::open(path, kReadAndWrite | kCreate | kCloseOnExec, 0666);
}

void system::listFolder(const char *path, bool (*visit)(void *, const char *),
                        void *closure) {
  void *listing = darwin::openFolder(path);
  if (!listing)
    return;
  while (void *entry = darwin::readFolder(listing))
    if (!visit(closure, static_cast<FolderEntry *>(entry)->name))
      break;
  darwin::closeFolder(listing);
}

} // namespace tfimport::runtime
