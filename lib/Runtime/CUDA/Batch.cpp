//===- Batch.cpp - Work that goes to the driver together ------------------===//

#include "Batch.h"

#include <algorithm>

using namespace tfimport;
using namespace tfimport::runtime;

/// What a command takes, before its parameters.
static constexpr int64_t kCommandCells = 3;
static_assert(sizeof(Command) == kCommandCells * sizeof(Parameter) &&
                  std::has_unique_object_representations_v<Command>,
              "batches are compared as bytes");

bool Batch::append(const Command &command, const Parameter *parameters,
                   Error &error) {
  int64_t end = size + kCommandCells + command.parameterCount;
  if (!cells.growTo(end, error) ||
      !addresses.growTo(command.parameterCount, error))
    return false;
  Parameter *first = cells.begin() + std::exchange(size, end);
  memcpy(first, &command, sizeof command);
  std::copy_n(parameters, command.parameterCount, first + kCommandCells);
  ++commandCount;
  return true;
}

bool Batch::assign(const Batch &other, Error &error) {
  if (!cells.growTo(other.size, error) ||
      !addresses.growTo(other.addresses.size(), error))
    return false;
  std::copy_n(other.cells.begin(), other.size, cells.begin());
  size = other.size;
  commandCount = other.commandCount;
  return true;
}

bool Batch::operator==(const Batch &other) const {
  return size == other.size && memcmp(cells.begin(), other.cells.begin(),
                                      size * sizeof(Parameter)) == 0;
}

template <typename Visit>
bool Batch::forEach(Visit visit) const {
  for (int64_t at = 0; at < size;) {
    Command command;
    memcpy(&command, &cells[at], sizeof command);
    if (!visit(command, cells.begin() + at + kCommandCells))
      return false;
    at += kCommandCells + command.parameterCount;
  }
  return true;
}

void **Batch::pointTo(Parameter *parameters, int64_t count) const {
  for (int64_t i = 0; i < count; ++i)
    addresses[i] = &parameters[i];
  return addresses.begin();
}

bool Batch::issue(const Program &program, cuda::Stream *stream,
                  Error &error) const {
  const cuda::Driver &driver = program.driver;
  return forEach([&](const Command &command, Parameter *parameters) {
    if (command.kind == Command::Kind::Copy)
      return program.check(driver.copy(parameters[0].address,
                                       parameters[1].address,
                                       parameters[0].bytes, stream),
                           error, "copy within the device");
    if (command.kind == Command::Kind::DownloadToPinned)
      return program.check(
          driver.download(reinterpret_cast<void *>(parameters[0].address),
                          parameters[1].address, parameters[0].bytes, stream),
          error, "copy from the device");
    const auto &grid = command.grid, &block = command.block;
    return program.check(
        driver.launchKernel(command.function, grid[0], grid[1], grid[2],
                            block[0], block[1], block[2], command.sharedBytes,
                            stream, pointTo(parameters, command.parameterCount),
                            nullptr),
        error, "launch kernel '%s'", command.name);
  });
}

/// Describes one end of a copy, as a single row.
static cuda::CopyNode::Side describeSide(Parameter memory, bool isOnHost) {
  cuda::CopyNode::Side side = {.pitch = memory.bytes, .height = 1};
  side.memoryType = isOnHost ? cuda::kHostMemory : cuda::kDeviceMemory;
  if (isOnHost)
    side.host = reinterpret_cast<void *>(memory.address);
  else
    side.device = memory.address;
  return side;
}

cuda::GraphExec *Batch::makeGraph(const Program &program) const {
  const cuda::Driver &driver = program.driver;
  cuda::Graph *graph;
  if (!driver.createGraph || !driver.addKernelNode ||
      driver.createGraph(&graph, 0) != cuda::kSuccess)
    return nullptr;

  // Each node depends on the one before, as in a stream.
  cuda::GraphNode *last = nullptr;
  bool isLastLaunch = false;
  auto addNode = [&](const Command &command, Parameter *parameters) {
    cuda::GraphNode *previous = last;
    cuda::GraphNode *const *dependencies = previous ? &previous : nullptr;
    size_t count = previous ? 1 : 0;
    bool followsLaunch =
        std::exchange(isLastLaunch, command.kind == Command::Kind::Launch);
    if (!isLastLaunch) {
      cuda::CopyNode copy = {
          describeSide(parameters[1], /*isOnHost=*/false),
          describeSide(parameters[0], command.kind != Command::Kind::Copy),
          parameters[0].bytes, 1, 1};
      return driver.addCopyNode &&
             driver.addCopyNode(&last, graph, dependencies, count, &copy,
                                program.getContext()) == cuda::kSuccess;
    }
    cuda::KernelNode kernel = {.function = command.function,
                               .sharedBytes = command.sharedBytes,
                               .parameters =
                                   pointTo(parameters, command.parameterCount)};
    std::copy_n(command.grid, 3, kernel.grid);
    std::copy_n(command.block, 3, kernel.block);
    if (!followsLaunch || !program.isOnHopper())
      return driver.addKernelNode(&last, graph, dependencies, count, &kernel) ==
             cuda::kSuccess;
    // The kernel does its own waiting, so it may be launched before its turn.
    cuda::GraphEdge edge = {.fromPort = cuda::kProgrammaticPort,
                            .type = cuda::kProgrammaticEdge};
    return driver.addKernelNode(&last, graph, nullptr, 0, &kernel) ==
               cuda::kSuccess &&
           driver.addEdges(graph, &previous, &last, &edge, 1) == cuda::kSuccess;
  };
  cuda::GraphExec *executable;
  bool isMade =
      forEach(addNode) &&
      driver.instantiateGraph(&executable, graph, 0) == cuda::kSuccess;
  driver.destroyGraph(graph);
  return isMade ? executable : nullptr;
}
