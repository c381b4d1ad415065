//===- Instance.cpp - The functions of the C interface --------------------===//

#include "../Checkpoint/Checkpoint.h"
#include "../Core/Turnstile.h"
#include "../Core/Validation.h"
#include "HostedCall.h"
#include "ThreadPool.h"

#include "TFImport/Runtime/DeviceABI.h"

using namespace tfimport;
using namespace tfimport::runtime;

namespace {

class Instance : public tfimp_instance {
public:
  explicit Instance(const tfimp_model &model)
      : tfimp_instance{&model}, call(getModel()) {}

  /// Returns false if memory is short.
  bool initialize(const tfimp_options *given);

  /// Calls a member, and commits the variables that it wrote if it succeeds.
  template <auto member, typename... Arguments>
  static tfimp_status transact(tfimp_instance *base, Arguments... arguments) {
    auto *instance = static_cast<Instance *>(base);
    if (!instance->turnstile.enter())
      return TFIMP_BUSY;
    instance->call.error.clear();
    instance->call.state.finish(/*commit=*/(instance->*member)(arguments...));
    return instance->turnstile.leave(instance->call.error.getStatus());
  }

  bool run(const tfimp_entry *entry, const tfimp_tensor *inputs,
           int32_t inputCount, tfimp_tensor *outputs, int32_t outputCount,
           const tfimp_run_options *given);
  bool getVariable(const char *name, tfimp_tensor *value);
  bool setVariable(const char *name, const tfimp_tensor *value);
  bool resetVariables();
  bool pairVariables(tfimp_instance *source, const char *const *names);
  bool shareVariables(tfimp_instance *source) {
    return pairVariables(source, nullptr);
  }
  /// Saves or restores the variables.
  template <auto transfer>
  bool useCheckpoint(const char *prefix) {
    if (!prefix)
      return call.error.set(TFIMP_INVALID_ARGUMENT, "the prefix is null");
    if (!prepareVariables() ||
        !transfer(*model, call.state, prefix, call.error))
      return false;
    if (getModel().deriver)
      DerivedWeights::commitTogether(call.state);
    return true;
  }
  bool releaseMemory() {
    call.releaseMemory();
    return !call.device || call.device->releaseMemory();
  }
  bool wait() { return !call.device || call.device->wait(); }
  bool setOpHandler(tfimp_op_function handler, void *data) {
    call.opHandler = handler;
    call.opHandlerData = data;
    // The init op may have been waiting for this.
    prepareEarly();
    return true;
  }
  bool setThreadPool(const tfimp_thread_pool *given);

  HostedCall call;
  Turnstile turnstile;

private:
  const CompiledModel &getModel() const {
    return *static_cast<const CompiledModel *>(model);
  }

  /// Returns the index of a variable, or fails and returns -1.
  int64_t findVariable(const char *name, const tfimp_tensor *value) {
    if (!prepareVariables())
      return -1;
    return checkVariable(*model, name, value, lastFound, call.error);
  }

  /// Fails if the options could not be met.
  bool checkSetup();
  /// Commits what is due before the variables are used: new random sequences
  /// after a fork, and the init op if it has not run.
  bool prepareVariables();
  /// Likewise, on this thread alone, since the caller may yet choose a pool. A
  /// failure is left for the next use of the variables to meet and report.
  void prepareEarly();

  tfimp_options options = {};
  int64_t lastFound = -1;
  tfimp_thread_pool pool = kModelsThreadPool;
  bool needsInitOp = false;
  /// Why the options could not be met.
  Error setupError;
  /// What `getVariable` returned, by index.
  Array<Tensor> variableCopies;
};

} // namespace

bool Instance::initialize(const tfimp_options *given) {
  const DeviceCode *code = getModel().deviceCode;
  if (readOptions(given, options, /*hasDevice=*/code, call.error)) {
    setThreadPool(nullptr);
    if (options.memory_limit && options.memory_limit < Budget::kNoLimit)
      call.budget.limit = options.memory_limit;
    if (code && !(call.device = code->openDevice(&call, code, options.device)))
      return false;
  }
  setupError = call.error;
  call.error.clear();
  if (!call.state.initialize(options.seed) ||
      !call.state.stageInitialValues(/*areNew=*/true))
    return false;
  call.state.finish(/*commit=*/true);
  needsInitOp = getModel().initializer;
  prepareEarly();
  return true;
}

bool Instance::checkSetup() {
  if (setupError.getStatus() == TFIMP_OK)
    return true;
  call.error = setupError;
  return false;
}

bool Instance::prepareVariables() {
  if (!call.state.stageSequencesAfterFork())
    return false;
  call.state.finish(/*commit=*/true);
  if (!needsInitOp)
    return true;
  call.options = {.timeout_ms = options.timeout_ms};
  call.interruption.beginRun(call.options);
  needsInitOp =
      !checkSetup() || !call.run(*getModel().initializer, nullptr, nullptr);
  call.state.finish(/*commit=*/!needsInitOp);
  return !needsInitOp || call.error.append(" (running the init op)");
}

void Instance::prepareEarly() {
  if (!needsInitOp)
    return;
  call.team.setPool(pool, /*threads=*/1);
  prepareVariables();
  call.error.clear();
  call.team.setPool(pool, options.threads);
}

bool Instance::resetVariables() {
  if (!call.state.stageInitialValues(/*areNew=*/false))
    return false;
  call.state.finish(/*commit=*/true);
  needsInitOp = getModel().initializer;
  return prepareVariables();
}

bool Instance::run(const tfimp_entry *entry, const tfimp_tensor *inputs,
                   int32_t inputCount, tfimp_tensor *outputs,
                   int32_t outputCount, const tfimp_run_options *given) {
  Error &error = call.error;
  if (!checkSetup() || !prepareVariables())
    return false;
  if (!checkEntry(*model, entry, inputs ? inputCount : 0,
                  outputs ? outputCount : 0, error) ||
      !call.derived.update(call) ||
      !readOptions(given, call.options, /*hasDevice=*/call.device, error))
    return false;
  if (call.options.timeout_ms == 0)
    call.options.timeout_ms = options.timeout_ms;
  call.interruption.beginRun(call.options);
  return call.run(*static_cast<const CompiledEntry *>(entry), inputs, outputs);
}

bool Instance::getVariable(const char *name, tfimp_tensor *value) {
  int64_t index = findVariable(name, value);
  const TensorView *current = index < 0 ? nullptr : call.state.read(index);
  if (!current ||
      !checkDestination({"variable", *model->variables[index]}, *value,
                        *current, call.error) ||
      !variableCopies.growTo(index + 1, call.error))
    return false;
  // Numbers go straight from the variable to a buffer of the caller's.
  Tensor &copy = variableCopies[index];
  bool isDirect = isCallersBuffer(*value) && current->type != DataType::String;
  if (!(isDirect ? copy.refer(*current, call.error)
                 : copy.copy(*current, call.error)))
    return false;
  deliver(copy.getView(), *value);
  return true;
}

bool Instance::setVariable(const char *name, const tfimp_tensor *value) {
  int64_t index = findVariable(name, value);
  if (index < 0)
    return false;
  const tfimp_tensor_info &info = *model->variables[index];
  if (!checkSource({"variable", info}, *value, call.error))
    return false;
  Tensor *next = call.state.stage(index);
  return next && next->copy({value->data, value->shape, value->rank,
                             DataType(info.dtype)},
                            call.error);
}

bool Instance::pairVariables(tfimp_instance *source, const char *const *names) {
  if (!source)
    return call.error.set(TFIMP_INVALID_ARGUMENT, "the source is null");
  const State *sibling = source->model == model
                             ? &static_cast<Instance *>(source)->call.state
                             : nullptr;
  return prepareVariables() && call.state.share(*source, sibling, names);
}

bool Instance::setThreadPool(const tfimp_thread_pool *given) {
  if (given && (!given->count_threads || !given->run))
    return call.error.set(TFIMP_INVALID_ARGUMENT,
                          "a function of the thread pool is null");
  pool = given ? *given : kModelsThreadPool;
  call.team.setPool(pool, options.threads);
  return true;
}

static void destroy(tfimp_instance *instance) {
  destroyObject(static_cast<Instance *>(instance));
}

static tfimp_instance *create(const tfimp_model *model,
                              const tfimp_options *options) {
  auto *instance = createObject<Instance>(*model);
  if (!instance || instance->initialize(options))
    return instance;
  destroy(instance);
  return nullptr;
}

static const char *getError(const tfimp_instance *base) {
  const auto *instance = static_cast<const Instance *>(base);
  return instance->turnstile.explain(instance->call.error);
}

static void cancel(tfimp_instance *instance) {
  static_cast<Instance *>(instance)->call.interruption.cancel();
}

static void *exportVariable(tfimp_instance *instance, int32_t request) {
  return static_cast<Instance *>(instance)->call.state.exportVariable(request);
}

constinit const tfimp_functions runtime::tfimpFunctions = {
    .create = create,
    .destroy = destroy,
    .error = getError,
    .run = Instance::transact<&Instance::run>,
    .get_variable = Instance::transact<&Instance::getVariable>,
    .set_variable = Instance::transact<&Instance::setVariable>,
    .reset_variables = Instance::transact<&Instance::resetVariables>,
    .share_variables = Instance::transact<&Instance::shareVariables>,
    .export_variable = exportVariable,
    .save_variables =
        Instance::transact<&Instance::useCheckpoint<saveVariables>>,
    .restore_variables =
        Instance::transact<&Instance::useCheckpoint<restoreVariables>>,
    .set_op_handler = Instance::transact<&Instance::setOpHandler>,
    .cancel = cancel,
    .thread_pool = &kModelsThreadPool,
    .set_thread_pool = Instance::transact<&Instance::setThreadPool>,
    .pair_variables = Instance::transact<&Instance::pairVariables>,
    .release_memory = Instance::transact<&Instance::releaseMemory>,
    .wait = Instance::transact<&Instance::wait>,
};
