//===- Threads.cpp - Linux's clocks and threads ---------------------------===//

#include "../../Hosted/System.h"
#include "CPUQuota.h"

#include <algorithm>
#include <climits>
#include <csignal>
#include <ctime>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

namespace tfimport::runtime {

static_assert(sizeof(system::CPUSet) == sizeof(cpu_set_t));

static int64_t readClock(clockid_t clock) {
  timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

int64_t system::readNanoseconds() { return readClock(CLOCK_MONOTONIC); }

int64_t system::readCoarseNanoseconds() {
  return readClock(CLOCK_MONOTONIC_COARSE);
}

void system::sleepWhile(std::atomic<uint32_t> &word, uint32_t value) {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, nullptr);
}

void system::wake(std::atomic<uint32_t> &word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

system::Thread system::startThread(void *(*function)(void *), void *argument) {
  // The application's signals are for its own threads.
  sigset_t all, previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kThreadStackBytes);
  pthread_t thread;
  if (pthread_create(&thread, &attributes, function, argument) == 0)
    pthread_setname_np(thread, "tfimp-worker");
  else
    thread = 0;
  pthread_attr_destroy(&attributes);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return thread;
}

/// The set stays empty on a machine with more CPUs than it can hold.
system::CPUSet system::getCPUs(bool ofMainThread) {
  CPUSet cpus;
  sched_getaffinity(ofMainThread ? getpid() : 0, sizeof cpus,
                    reinterpret_cast<cpu_set_t *>(&cpus));
  return cpus;
}

void system::placeThread(Thread thread, const CPUSet &cpus) {
  pthread_setaffinity_np(thread, sizeof cpus,
                         reinterpret_cast<const cpu_set_t *>(&cpus));
}

int32_t system::getCPULimit() {
  bool hasSets = getCPUs(/*ofMainThread=*/false) != CPUSet();
  return std::min(readCPUQuota(), hasSets ? INT_MAX : get_nprocs());
}

} // namespace tfimport::runtime
