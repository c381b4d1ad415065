//===- LinalgToLLVM.h - The back end's pipeline -----------------*- C++ -*-===//

#ifndef TFIMPORT_PIPELINES_LINALGTOLLVM_H
#define TFIMPORT_PIPELINES_LINALGTOLLVM_H

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassOptions.h"

namespace mlir::tfimp {

struct LinalgToLLVMOptions : PassPipelineOptions<LinalgToLLVMOptions> {
  Option<std::string> target{
      *this, "target",
      llvm::cl::desc("What runs the kernels: cpu, cuda or cuda-emulated"),
      llvm::cl::init("cpu")};
  Option<std::string> cpu{*this, "cpu",
                          llvm::cl::desc("The processor (default: the host's, "
                                         "or a generic one for a triple)")};
  Option<std::string> triple{
      *this, "triple",
      llvm::cl::desc("The target triple (default: the host's)")};
  Option<bool> optimize{
      *this, "optimize",
      llvm::cl::desc("Fuse, tile and vectorise the kernels of a CPU"),
      llvm::cl::init(true)};
  Option<bool> winograd{
      *this, "winograd",
      llvm::cl::desc(
          "Use Winograd's methods for the layers that they speed up"),
      llvm::cl::init(true)};
  Option<std::string> schedules{
      *this, "schedules",
      llvm::cl::desc("A file of tuned schedules, for the kernels of a CPU")};
  Option<bool> deriveWeights{
      *this, "derive-weights",
      llvm::cl::desc("Pack and fold read-only variables once for each value"),
      llvm::cl::init(true)};
  Option<bool> allowTF32{
      *this, "allow-tf32",
      llvm::cl::desc(
          "Let a GPU round the operands of float32 products to TF32")};
  Option<bool> reportHostNodes{
      *this, "report-host-nodes",
      llvm::cl::desc("Remark on each node that a GPU's host computes")};
  Option<bool> reportFallbacks{
      *this, "report-fallbacks",
      llvm::cl::desc("Remark on each kernel that is left to general loops"),
      llvm::cl::init(true)};

  bool hasVariants() const { return StringRef(cpu).contains(','); }
};

/// What the module is like. A pipeline is built before it sees the module.
struct SchedulesToLLVMOptions : PassPipelineOptions<SchedulesToLLVMOptions> {
  Option<bool> hasDevice{*this, "gpu",
                         llvm::cl::desc("The module is for a GPU target")};
  Option<bool> hasVariants{
      *this, "variants",
      llvm::cl::desc("The module holds one for each of several processors")};
};

/// Add the two halves of the pipeline below. Between them, each kernel has a
/// schedule that can be read and changed.
void buildLinalgToSchedulesPipeline(OpPassManager &pm,
                                    const LinalgToLLVMOptions &options);
void buildSchedulesToLLVMPipeline(OpPassManager &pm,
                                  const SchedulesToLLVMOptions &options);

/// Adds the passes that take a module from the linalg stage to the LLVM stage.
void buildLinalgToLLVMPipeline(OpPassManager &pm,
                               const LinalgToLLVMOptions &options);

/// Registers them as `--tfimp-linalg-to-llvm`, and its halves.
void registerLinalgToLLVMPipeline();

} // namespace mlir::tfimp

#endif // TFIMPORT_PIPELINES_LINALGTOLLVM_H
