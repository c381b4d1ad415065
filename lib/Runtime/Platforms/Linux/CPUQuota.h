//===- CPUQuota.h - How many CPUs a cgroup allows ---------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_PLATFORMS_LINUX_CPUQUOTA_H
#define TFIMPORT_LIB_RUNTIME_PLATFORMS_LINUX_CPUQUOTA_H

namespace tfimport::runtime {

/// Returns the smallest quota, in CPUs rounded up, of the cgroups that
/// `membership` lists under `root` and of their ancestors, or `INT_MAX` if they
/// have none.
int readCPUQuota(const char *membership = "/proc/self/cgroup",
                 const char *root = "/sys/fs/cgroup");

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_PLATFORMS_LINUX_CPUQUOTA_H
