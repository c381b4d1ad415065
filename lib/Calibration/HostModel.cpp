//===- HostModel.cpp - A model that runs inside the compiler --------------===//

#include "TFImport/Calibration/HostModel.h"
#include "ModuleCopy.h"
#include "Quantized.h"

#include "TFImport/Pipelines/LinalgToLLVM.h"
#include "TFImport/Target/Target.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

using namespace mlir;
using namespace mlir::tfimp;
using tfimport::DataType;
namespace fs = llvm::sys::fs;

static InFlightDiagnostic emitLoadError(MLIRContext *context) {
  return emitError(UnknownLoc::get(context))
         << "cannot load the model, to run it on the samples: ";
}

LogicalResult HostModel::open(StringRef path) {
  // A name with no slash would be looked for among the system's libraries.
  std::string located = ((path.contains('/') ? "" : "./") + path).str();
  void *library = dlopen(located.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return emitLoadError(context) << StringRef(dlerror()).str();
  libraries.push_back(library);
  return success();
}

std::unique_ptr<HostModel>
HostModel::create(function_ref<LogicalResult(StringRef)> write,
                  const HostOptions &options, MLIRContext *context) {
  SmallString<128> pattern;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, pattern);
  llvm::sys::path::append(pattern, "tfimp-%%%%%%%%%%%%");
  auto file = fs::TempFile::create(pattern, fs::owner_read | fs::owner_write);
  if (!file) {
    emitLoadError(context) << "cannot create '" << pattern.str()
                           << "': " << llvm::toString(file.takeError());
    return nullptr;
  }
  // A library stays loaded after its file is removed.
  llvm::scope_exit remove([&] { llvm::consumeError(file->discard()); });
  if (failed(write(file->TmpName)))
    return nullptr;

  std::unique_ptr<HostModel> model(new HostModel(context));
  // The loader would not find these by their sonames.
  for (const std::string &linked : options.linkedFiles)
    if (llvm::file_magic magic; !llvm::identify_magic(linked, magic) &&
                                magic == llvm::file_magic::elf_shared_object &&
                                failed(model->open(linked)))
      return nullptr;
  if (failed(model->open(file->TmpName)))
    return nullptr;
  auto *getModel = reinterpret_cast<const tfimp_model *(*)()>(
      dlsym(model->libraries.back(), "tfimp_get_model"));
  // Random ops must give the same numbers in every compilation.
  tfimp_options settings = {.struct_size = sizeof settings,
                            .seed = TFIMP_SEED(0)};
  model->instance = tfimp_create(getModel(), &settings);
  tfimp_op_function handler = [](tfimp_op_call *call) {
    return static_cast<HostModel *>(call->data)->handleOp(call);
  };
  if (tfimp_set_op_handler(model->instance, handler, model.get()) == TFIMP_OK)
    return model;
  emitLoadError(context) << StringRef(tfimp_error(model->instance)).str();
  return nullptr;
}

std::unique_ptr<HostModel>
HostModel::lower(ModuleCopy &copy,
                 function_ref<void(OpPassManager &)> addPasses,
                 const HostOptions &options) {
  auto write = [&](StringRef path) -> LogicalResult {
    ModuleOp module = copy.get();
    if (!module)
      return copy.reportFailure();
    PassManager pm(module.getContext());
    addPasses(pm);
    if (failed(pm.run(module)) ||
        failed(emitBinary(module, {.linkedFiles = options.linkedFiles},
                          BinaryKind::SharedLibrary, path)))
      return copy.reportFailure();
    return success();
  };
  return create(write, options, copy.getOriginalContext());
}

std::unique_ptr<HostModel> HostModel::compile(ModuleCopy &copy,
                                              const ToLinalgOptions &narrowing,
                                              const HostOptions &options) {
  if (ModuleOp module = copy.get()) {
    PassManager pm(module.getContext());
    buildNarrowingPipeline(pm, narrowing);
    if (failed(pm.run(module))) {
      copy.repeatError();
      return nullptr;
    }
  }
  auto addPasses = [&](OpPassManager &pm) {
    LinalgToLLVMOptions codegen;
    codegen.winograd = options.winograd;
    buildPrimToLinalgPipeline(pm);
    buildLinalgToLLVMPipeline(pm, codegen);
  };
  return lower(copy, addPasses, options);
}

std::unique_ptr<HostModel>
HostModel::compileSchedules(ModuleCopy &copy, const HostOptions &options) {
  auto addPasses = [](OpPassManager &pm) {
    buildSchedulesToLLVMPipeline(pm, {});
  };
  return lower(copy, addPasses, options);
}

std::unique_ptr<HostModel> HostModel::compile(ModuleOp module,
                                              const ToLinalgOptions &narrowing,
                                              const HostOptions &options) {
  ModuleCopy copy(module);
  return compile(copy, narrowing, options);
}

std::unique_ptr<HostModel> HostModel::load(StringRef path,
                                           const HostOptions &options,
                                           MLIRContext *context) {
  // The user's folder may be one that no code can run from.
  auto write = [&](StringRef copy) -> LogicalResult {
    if (std::error_code error = fs::copy_file(path, copy))
      return emitLoadError(context) << error.message();
    return success();
  };
  return create(write, options, context);
}

HostModel::~HostModel() {
  tfimp_destroy(instance);
  for (void *library : llvm::reverse(libraries))
    dlclose(library);
}

tfimp_status HostModel::handleOp(tfimp_op_call *call) {
  if (call->op != kProbeOp) {
    std::string message = llvm::formatv(
        "the compiler cannot call the Python function or the handler of the "
        "custom op {0}; define the op by other ops or by a C function",
        call->op);
    return tfimp_op_fail(call, message.c_str());
  }
  hasProbeFailed =
      onProbe &&
      failed(onProbe(*currentBatch,
                     *static_cast<const int64_t *>(call->inputs[0].data),
                     call->input_count > 1 ? &call->inputs[1] : nullptr));
  return hasProbeFailed ? TFIMP_MODEL_ERROR : TFIMP_OK;
}

FailureOr<std::vector<Array>> HostModel::run(const Batch &batch) {
  const tfimp_entry &entry = getEntry(batch);
  std::vector<Array> arrays = batch.read();
  for (auto [index, array] : llvm::enumerate(arrays))
    quantizeInput(array, entry, index);
  llvm::append_range(arrays, extraInputs);
  std::vector<std::vector<tfimp_string>> strings(arrays.size());
  std::vector<tfimp_tensor> inputs;
  for (auto [array, views] : llvm::zip_equal(arrays, strings)) {
    for (const std::string &text : array.strings)
      views.push_back({text.data(), text.size()});
    const void *data = array.bytes.data();
    inputs.push_back(tfimp_input(
        array.type == DataType::String ? views.data() : data,
        int32_t(array.type), array.shape.size(), array.shape.data()));
  }

  std::vector<tfimp_tensor> outputs(entry.output_count);
  tfimp_run_options watching = {.struct_size = sizeof watching,
                                .context = this};
  if (onStep)
    watching.after_step = [](void *self, const tfimp_step *step) {
      static_cast<HostModel *>(self)->onStep(*step);
    };
  currentBatch = &batch;
  if (onStart)
    onStart();
  tfimp_status status =
      tfimp_run(instance, &entry, inputs.data(), inputs.size(), outputs.data(),
                outputs.size(), &watching);
  currentBatch = nullptr;
  if (std::exchange(hasProbeFailed, false))
    return failure();
  if (status != TFIMP_OK)
    return emitError(UnknownLoc::get(context))
           << "the model fails on " << batch.describe() << ": "
           << StringRef(tfimp_error(instance)).str();

  std::vector<Array> results;
  for (const tfimp_tensor &output : outputs)
    if (Array &array = results.emplace_back(Array::copy(output));
        array.type == DataType::BFloat16)
      widenFromBFloat16(array);
  return results;
}
