//===- Header.cpp - The C header of a model -------------------------------===//

#include "HeaderNames.h"
#include "Linking/Embedded.h"
#include "Linking/SystemLibraries.h"
#include "Objects/MemoryLayout.h"

#include "TFImport/Target/Machine/Machine.h"
#include "TFImport/Target/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::header;
using llvm::formatv;

static uint64_t countElements(const ModelInterface::Tensor &tensor) {
  return llvm::product_of(tensor.shape, uint64_t(1));
}

/// It is a number, since a program that includes an older model's header first
/// gets that one's tfimp.h.
static std::string getMissingFlag() {
  return formatv("{0} /* TFIMP_MISSING */", int(TFIMP_MISSING));
}

namespace {

/// The C function that runs one entry point, with a parameter for each tensor.
class Wrapper {
public:
  Wrapper(const ModelInterface &model, size_t index, Scope &globals);

  std::string getExampleCall() const {
    return formatv("{0}({1})", name, llvm::join(parameterNames, ", "));
  }
  const std::string &getName() const { return name; }
  void print(raw_ostream &os) const;

private:
  std::string addParameter(const Twine &type, std::string parameter,
                           const Twine &meaning);
  void addInput(const ModelInterface::Tensor &tensor, size_t index);
  void addOutput(const ModelInterface::Tensor &tensor, size_t index);
  void addConstants(StringRef kind, const ModelInterface::Tensor &tensor,
                    size_t index);

  const ModelInterface &model;
  const ModelInterface::Entry &entry;
  size_t entryIndex;
  Scope &globals;
  Scope locals;
  /// The model's name, and the entry point's too if there are several.
  std::string prefix;
  std::string name;

  // Lines, or parts of one.
  SmallVector<std::string> constants, comments, prologue, epilogue;
  SmallVector<std::string> parameters = {"tfimp_instance *instance"};
  SmallVector<std::string> parameterNames = {"instance"};
};

} // namespace

Wrapper::Wrapper(const ModelInterface &model, size_t index, Scope &globals)
    : model(model), entry(model.entries[index]), entryIndex(index),
      globals(globals), locals(&globals), prefix(model.name) {
  if (model.entries.size() > 1)
    prefix = globals.declare(prefix, entry.name);
  name = globals.declare(prefix, "run");
  for (auto [i, input] : llvm::enumerate(entry.inputs))
    addInput(input, i);
  for (auto [i, output] : llvm::enumerate(entry.outputs))
    addOutput(output, i);
}

std::string Wrapper::addParameter(const Twine &type, std::string parameter,
                                  const Twine &meaning) {
  parameters.push_back((type + parameter).str());
  parameterNames.push_back(parameter);
  comments.push_back((parameter + ": " + meaning).str());
  return parameter;
}

void Wrapper::addConstants(StringRef kind, const ModelInterface::Tensor &tensor,
                           size_t index) {
  std::string constant =
      globals.declare(prefix + "_" + kind.str(), tensor.name);
  constants.push_back(formatv("enum {{ {0} = {1} };", constant, index));
  if (tensor.isStatic())
    constants.push_back(formatv("#define {0} {1}",
                                globals.declare(constant, "count"),
                                countElements(tensor)));
  if (tensor.scale == 0)
    return;
  // Nine digits give back the same float.
  constants.append(
      {formatv("#define {0} {1:e8}f", globals.declare(constant, "scale"),
               tensor.scale),
       formatv("#define {0} ({1})", globals.declare(constant, "zero_point"),
               tensor.zeroPoint)});
}

void Wrapper::addInput(const ModelInterface::Tensor &tensor, size_t index) {
  addConstants("input", tensor, index);
  std::string data =
      addParameter("const " + getCType(tensor.type) + " *",
                   locals.declare("in", tensor.name), describe(tensor));
  std::string shape = formatv("entry->inputs[{0}]->shape", index);
  if (!tensor.isStatic())
    shape = addParameter("const int64_t *", locals.declare(data, "shape"),
                         "its " + Twine(tensor.shape.size()) + " sizes");
  prologue.push_back(formatv("inputs[{0}] = tfimp_input({1}, {2}, {3}, {4});",
                             index, data, getTypeConstant(tensor.type),
                             tensor.shape.size(), shape));
}

void Wrapper::addOutput(const ModelInterface::Tensor &tensor, size_t index) {
  addConstants("output", tensor, index);
  std::string result = locals.declare("out", tensor.name);
  if (!tensor.isStatic()) {
    addParameter("tfimp_tensor *", result,
                 describe(tensor) + "; make it with tfimp_output");
    // The flag left on a tensor shows if a later parameter is the same one.
    prologue.append(
        {formatv("outputs[{0}] = {1} ? *{1} : tfimp_output(NULL, 0);", index,
                 result),
         formatv("({1} ? {1} : &outputs[{0}])->flags |= {2};", index, result,
                 getMissingFlag())});
    epilogue.push_back(formatv("if ({1}) *{1} = outputs[{0}];", index, result));
    return;
  }
  addParameter(getCType(tensor.type) + " *", result, describe(tensor));
  prologue.push_back(formatv("outputs[{0}] = tfimp_output({1}, {2});", index,
                             result, getBytes(tensor)));
  if (countElements(tensor) > 0)
    prologue.push_back(formatv("if (!{1}) outputs[{0}].flags = {2};", index,
                               result, getMissingFlag()));
}

void Wrapper::print(raw_ostream &os) const {
  auto printLines = [&](StringRef indent, ArrayRef<std::string> lines) {
    for (const std::string &line : lines)
      os << indent << line << '\n';
  };
  if (!constants.empty())
    os << "/* Positions for tfimp_run, and the numbers of elements. */\n";
  printLines("", constants);
  os << "\n/* Runs the entry point " << quote(entry.name) << ".\n";
  printLines(" *   ", comments);
  os << " */\nstatic inline tfimp_status " << name << "(\n    "
     << llvm::join(parameters, ",\n    ") << ") {\n"
     << formatv("  const tfimp_entry *entry = {0}()->entries[{1}];\n",
                model.getAccessorName(), entryIndex);
  // C has no arrays of length 0.
  auto declareArray = [&](StringRef array, size_t length) {
    os << "  tfimp_tensor "
       << (length ? formatv("{0}[{1}]", array, length).str()
                  : formatv("*{0} = NULL", array).str())
       << ";\n";
  };
  declareArray("inputs", entry.inputs.size());
  declareArray("outputs", entry.outputs.size());
  printLines("  ", prologue);
  os << formatv("  tfimp_status status = tfimp_run(instance, entry, inputs, "
                "{0}, outputs, {1}, NULL);\n",
                entry.inputs.size(), entry.outputs.size());
  // Of two parameters that are one tensor, the first has it as it was given.
  printLines("  ", llvm::to_vector(llvm::reverse(epilogue)));
  os << "  return status;\n}\n\n";
}

static constexpr const char *kIntroduction =
    R"(/* The model {0}, compiled by TFImport.{1}
 *
 *   {3};
 *   if ({2} != TFIMP_OK)
 *     fprintf(stderr, "%s\n", tfimp_error(instance));
 *   tfimp_destroy(instance);
 *
 * Its own declarations are at the end of this file. */

)";

static constexpr const char *kPrologue = R"(
#ifndef TFIMP_MODEL_{0}
#define TFIMP_MODEL_{0}

#ifdef __cplusplus
extern "C"
#endif
const tfimp_model *{1}(void);

)";

static constexpr const char *kCreate =
    R"(static inline tfimp_instance *{0}_create(const tfimp_options *options) {{
  return tfimp_create({1}(), options);
}

)";

static constexpr const char *kCreateInExample =
    R"(static char memory[{0}_memory_size];
 *   tfimp_instance *instance = {1}(memory, sizeof memory))";

static constexpr const char *kCreateIn =
    R"(/* The bytes that an instance needs, at any address. */
#define {0}_memory_size {2}

/* Returns an instance that lives in `memory`, or null if `size` is too small.
 * It uses no heap and no threads. */
#ifdef __cplusplus
extern "C"
#endif
tfimp_instance *{1}(void *memory, size_t size);

)";

LogicalResult tfimp::emitHeader(ModuleOp module, const TargetOptions &options,
                                raw_ostream &os) {
  FailureOr<ModelInterface> model = ModelInterface::read(module, options.name);
  if (failed(model))
    return failure();
  const Platform *platform =
      Platform::findOrReport(Machine::of(module).triple, module.getLoc());
  if (!platform)
    return failure();
  std::string create = formatv(kCreate, model->name, model->getAccessorName());
  std::string example =
      formatv("tfimp_instance *instance = {0}_create(NULL)", model->name);
  if (options.noHeap || platform->isBareMetal) {
    llvm::LLVMContext context;
    FailureOr<MemoryLayout> layout =
        MemoryLayout::plan(module, RuntimeTypes(context, *platform), *model);
    if (failed(layout))
      return failure();
    create = formatv(kCreateIn, model->name, model->getCreatorName(),
                     layout->getBytes());
    example = formatv(kCreateInExample, model->name, model->getCreatorName());
  }

  Scope globals;
  for (StringRef name : {"create", "create_in", "get_model", "memory_size"})
    globals.declare(model->name, name);
  std::vector<Wrapper> wrappers;
  for (size_t index = 0; index < model->entries.size(); ++index)
    wrappers.emplace_back(*model, index, globals);

  std::string flags =
      SystemLibraries(*platform, !options.noHeap).getLinkFlags();
  os << formatv(kIntroduction, model->name,
                flags.empty() ? "" : " Link it with " + flags + ".",
                wrappers.empty() ? "tfimp_reset_variables(instance)"
                                 : wrappers.front().getExampleCall(),
                example)
     << tfimport::embedded::getInterfaceHeader()
     << formatv(kPrologue, model->name, model->getAccessorName()) << create;
  if (!model->variables.empty()) {
    os << "/* The variables:\n";
    for (const ModelInterface::Variable &variable : model->variables)
      os << " *   " << describe(variable) << '\n';
    os << " */\n\n";
  }
  for (const Wrapper &wrapper : wrappers)
    wrapper.print(os);
  printClass(*model,
             llvm::map_to_vector(wrappers, std::mem_fn(&Wrapper::getName)),
             !options.noHeap, globals, os);
  os << "#endif /* TFIMP_MODEL_" << model->name << " */\n";
  return success();
}

bool tfimp::isEmittedHeader(StringRef text) {
  return text.contains(", compiled by TFImport.");
}
