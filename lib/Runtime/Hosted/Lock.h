//===- Lock.h - Holds a mutex, with no C++ library --------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_HOSTED_LOCK_H
#define TFIMPORT_LIB_RUNTIME_HOSTED_LOCK_H

#include <pthread.h>

namespace tfimport::runtime {

class Lock {
public:
  explicit Lock(pthread_mutex_t &mutex) : mutex(mutex) {
    pthread_mutex_lock(&mutex);
  }
  Lock(const Lock &) = delete;
  ~Lock() { pthread_mutex_unlock(&mutex); }

private:
  pthread_mutex_t &mutex;
};

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_HOSTED_LOCK_H
