//===- CPUQuota.cpp - How many CPUs a cgroup allows -----------------------===//

#include "CPUQuota.h"

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

using namespace tfimport;

/// Far more than real cgroups need, and little enough for a small stack.
static constexpr size_t kMaxPath = 1024;

/// Reads the two numbers at the start of a file. One that is missing is 0.
static void readNumbers(const char *folder, const char *name,
                        long long (&numbers)[2]) {
  char path[kMaxPath], line[64] = "";
  snprintf(path, sizeof path, "%s/%s", folder, name);
  if (FILE *file = fopen(path, "re")) {
    if (!fgets(line, sizeof line, file))
      line[0] = '\0';
    fclose(file);
  }
  char *rest;
  numbers[0] = strtoll(line, &rest, 10);
  numbers[1] = strtoll(rest, nullptr, 10);
}

static long long readQuota(const char *folder, bool isVersion2) {
  long long quota[2], period[2];
  if (isVersion2) {
    readNumbers(folder, "cpu.max", quota);
    period[0] = quota[1];
  } else {
    readNumbers(folder, "cpu.cfs_quota_us", quota);
    readNumbers(folder, "cpu.cfs_period_us", period);
  }
  if (quota[0] <= 0 || period[0] <= 0)
    return INT_MAX;
  return (quota[0] - 1) / period[0] + 1;
}

static bool listsCPU(char *controllers) {
  while (const char *controller = strsep(&controllers, ","))
    if (strcmp(controller, "cpu") == 0)
      return true;
  return false;
}

int runtime::readCPUQuota(const char *membership, const char *root) {
  FILE *file = fopen(membership, "re");
  if (!file)
    return INT_MAX;
  long long smallest = INT_MAX;
  // Each line is "hierarchy:controllers:path". Version 2 lists no controllers.
  for (char line[kMaxPath]; fgets(line, sizeof line, file);) {
    char *rest = line;
    strsep(&rest, ":");
    char *controllers = strsep(&rest, ":");
    const char *path = strsep(&rest, "\n");
    if (!path)
      continue;
    bool isVersion2 = !*controllers;
    if (!isVersion2 && !listsCPU(controllers))
      continue;

    char folder[kMaxPath];
    snprintf(folder, sizeof folder, "%s%s%s", root, isVersion2 ? "" : "/cpu",
             path);
    while (true) {
      if (long long quota = readQuota(folder, isVersion2); quota < smallest)
        smallest = quota;
      char *slash = strrchr(folder + strlen(root), '/');
      if (!slash)
        break;
      *slash = '\0';
    }
  }
  fclose(file);
  return smallest;
}
