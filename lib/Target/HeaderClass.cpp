//===- HeaderClass.cpp - The C++ class in a model's header ----------------===//
//
// Each tensor has a type of its own, which only an explicit constructor makes.
// So a call with its tensors in the wrong order does not compile.
//
//===----------------------------------------------------------------------===//

#include "HeaderNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::header;
using llvm::formatv;
using Tensor = ModelInterface::Tensor;

/// The header may be included within `extern "C"`.
static constexpr const char *kBegin =
    R"(#if defined(__cplusplus) && (__cplusplus >= 201103L || defined(_MSVC_LANG))
extern "C++" {{
namespace tfimp {{

/* Owns an instance, and takes each tensor under its name. */
class {0} {{
public:
  {0}(const {0} &) = delete;
  {0} &operator=(const {0} &) = delete;
)";

static constexpr const char *kWithHeap =
    R"(  {0}() : instance_({1}_create(nullptr)) {{}
  explicit {0}(const tfimp_options &options)
      : instance_({1}_create(&options)) {{}
  {0}({0} &&other) noexcept : instance_(other.instance_) {{
    other.instance_ = nullptr;
  }
  {0} &operator=({0} &&other) noexcept {{
    tfimp_instance *taken = other.instance_;
    other.instance_ = nullptr;
    tfimp_destroy(instance_);
    instance_ = taken;
    return *this;
  }
  ~{0}() {{ tfimp_destroy(instance_); }
)";

/// It has no destructor, which a static object would have to register.
static constexpr const char *kWithoutHeap =
    R"(  /* The object holds all the memory that the instance needs. */
  {0}() : instance_({1}(memory_, sizeof memory_)) {{}
)";

static constexpr const char *kAccessors = R"(
  /* For the tfimp_ functions. */
  tfimp_instance *instance() const { return instance_; }
  /* Says why the last call failed. */
  const char *error() const { return tfimp_error(instance_); }
)";

static constexpr const char *kTensor = R"(
  /* {1} */
  struct {0} {{
    explicit {0}({2}values{3}) : data(values){4} {{}
    {2}data;{5}
  };
)";

static constexpr const char *kVariable = R"(
  /* {0} */
  tfimp_status {1}({3} *values) {{
    tfimp_tensor value = tfimp_output(values, {4});
    return tfimp_get_variable(instance_, {5}, &value);
  }
  tfimp_status {2}(const {3} *values) {{
    static const int64_t shape[] = {{{6}};
    tfimp_tensor value = tfimp_input(values, {7}, {8}, shape);
    return tfimp_set_variable(instance_, {5}, &value);
  }
)";

/// An input with unknown sizes takes all its sizes after its elements.
static void printTensor(StringRef name, const Tensor &tensor, bool isInput,
                        raw_ostream &os) {
  std::string pointer = isInput ? "const " + getCType(tensor.type) + " *"
                        : tensor.isStatic() ? getCType(tensor.type) + " *"
                                            : "tfimp_tensor *";
  std::string parameters, initializer, field;
  if (isInput && !tensor.isStatic()) {
    SmallVector<std::string> sizes;
    for (size_t axis : llvm::seq(tensor.shape.size())) {
      sizes.push_back("size" + std::to_string(axis));
      parameters += ", int64_t " + sizes.back();
    }
    initializer = ", shape{" + llvm::join(sizes, ", ") + "}";
    field = formatv("\n    int64_t shape[{0}];", sizes.size());
  }
  os << formatv(kTensor, name, describe(tensor), pointer, parameters,
                initializer, field);
}

static void printEntry(const ModelInterface::Entry &entry, StringRef function,
                       StringRef qualifier, Scope &members, raw_ostream &os) {
  SmallVector<std::string> parameters, arguments = {"instance_"};
  auto add = [&](const Tensor &tensor, bool isInput) {
    std::string type = members.declare(isInput ? "in" : "out",
                                       (qualifier + " " + tensor.name).str());
    printTensor(type, tensor, isInput, os);
    std::string parameter = "tensor" + std::to_string(parameters.size());
    parameters.push_back("const " + type + " &" + parameter);
    arguments.push_back(parameter + ".data");
    if (isInput && !tensor.isStatic())
      arguments.push_back(parameter + ".shape");
  };
  for (const Tensor &input : entry.inputs)
    add(input, /*isInput=*/true);
  for (const Tensor &output : entry.outputs)
    add(output, /*isInput=*/false);
  os << formatv("\n  /* Runs the entry point {0}. */\n"
                "  tfimp_status {1}({2}) {{\n    return {3}({4});\n  }\n",
                quote(entry.name), members.declare("run", qualifier),
                llvm::join(parameters, ",\n      "), function,
                llvm::join(arguments, ", "));
}

static void printVariable(const Tensor &variable, Scope &members,
                          raw_ostream &os) {
  // C has no arrays of length 0.
  std::string sizes =
      variable.shape.empty()
          ? "0"
          : formatv("{0}", llvm::iterator_range(variable.shape)).str();
  std::string getter = members.declare("get_var", variable.name);
  os << formatv(kVariable, describe(variable), getter,
                members.declare("set_var", variable.name),
                getCType(variable.type), getBytes(variable),
                quote(variable.name), sizes, getTypeConstant(variable.type),
                variable.shape.size());
}

void header::printClass(const ModelInterface &model,
                        ArrayRef<std::string> functions, bool hasHeap,
                        Scope &globals, raw_ostream &os) {
  std::string name = model.name + "_model";
  os << formatv(kBegin, name)
     << (hasHeap ? formatv(kWithHeap, name, model.name).str()
                 : formatv(kWithoutHeap, name, model.getCreatorName()).str())
     << kAccessors;
  Scope members(&globals);
  // No member may have the name of its class.
  members.declare(model.name, "model");
  for (auto [entry, function] : llvm::zip_equal(model.entries, functions))
    printEntry(entry, function, model.entries.size() > 1 ? entry.name : "",
               members, os);
  for (const ModelInterface::Variable &variable : model.variables)
    if (variable.isStatic())
      printVariable(variable, members, os);
  os << "\nprivate:\n";
  if (!hasHeap)
    os << "  char memory_[" << model.name << "_memory_size];\n";
  os << "  tfimp_instance *instance_;\n};\n\n"
        "} /* namespace tfimp */\n}\n#endif\n\n";
}
