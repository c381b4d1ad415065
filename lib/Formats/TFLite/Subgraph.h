//===- Subgraph.h - From a subgraph's operators to nodes --------*- C++ -*-===//

#ifndef TFIMPORT_LIB_FORMATS_TFLITE_SUBGRAPH_H
#define TFIMPORT_LIB_FORMATS_TFLITE_SUBGRAPH_H

#include "File.h"
#include "TFImport/Formats/Model.h"

#include <map>

namespace tfimport::tflite {

/// Hands out names that differ from each other.
class Names {
public:
  std::string take(llvm::StringRef wanted);

private:
  llvm::StringMap<unsigned> counts;
};

/// A list of nodes: the model's graph, or a function's body.
struct Body {
  std::vector<Node> &nodes;
  Names names;
};

/// A subgraph that an operator runs.
struct Callee {
  std::string getName() const;
  auto operator<=>(const Callee &) const = default;

  int64_t subgraph;
  /// Whether its result decides if a loop goes on.
  bool isCondition = false;
};

/// What the subgraphs of a model have in common.
struct Program {
  struct Variable {
    TypeCode type;
    Shape shape;
  };

  File &file;
  Model &model;
  /// As in `LoadOptions`.
  bool takesDefaultShapes;
  /// Whether any operator reads or writes state, so that a call may.
  bool hasEffects = false;
  /// The subgraphs that are yet to be read, as functions or as initialisers.
  std::vector<Callee> callees;
  std::vector<int64_t> initializers;
  /// What is read from each variable or assigned to it, by its name. The empty
  /// name is for those whose handles are arguments.
  llvm::StringMap<Variable> variables;
  Names stateNames;
};

/// Tells whether the order of `builtin` among others of its kind matters.
bool hasEffects(schema::Builtin builtin);

/// Appends the nodes of one subgraph to a body.
class SubgraphReader {
public:
  enum class Role { EntryPoint, Function, Initializer };

  SubgraphReader(Program &program, Body &body, Role role)
      : program(program), body(body), role(role) {}

  llvm::Error read(int64_t index);

  const schema::Subgraph &getTable() const { return *table; }
  /// The parameters, if the subgraph is read as a function.
  llvm::ArrayRef<Function::Parameter> getArguments() const { return arguments; }
  /// The last node with effects, which waits for the others; or nothing.
  const std::string &getLastEffect() const { return lastEffect; }

  llvm::Expected<const TensorInfo *> getInfo(int64_t tensor);
  /// Returns how a node refers to the present value of `tensor`.
  llvm::Expected<std::string> getValue(int64_t tensor);
  /// Likewise, but the value waits for all the effects.
  llvm::Expected<std::string> getFinalValue(int64_t tensor);
  /// Returns `value`, which has one element, as a scalar.
  std::string toScalar(const std::string &value);

private:
  struct Slot {
    std::optional<TensorInfo> info;
    std::string value;
    TensorRef constant;
    /// For a variable tensor, its handle; for a handle, its variable's name.
    std::string variable;
  };

  std::string add(Node node, bool hasEffects = false);
  llvm::Error describeResults(llvm::ArrayRef<int32_t> tensors, Node &node);
  llvm::Error addInput(int32_t tensor);
  llvm::Expected<std::string> getHandle(int32_t tensor);
  llvm::Error setValue(int32_t tensor, const std::string &value);

  llvm::Error readOperator(const schema::Operator &op);
  llvm::Error readInputs(llvm::ArrayRef<int32_t> tensors, bool isBuiltin,
                         Node &node);
  llvm::Error readIntermediates(const schema::Operator &op, Node &node);
  llvm::Error readControlFlow(const schema::Operator &op,
                              schema::Builtin builtin, Node &node);
  llvm::Error readResource(const schema::Operator &op, schema::Builtin builtin,
                           Node &node);
  void noteVariable(int32_t handle, const TensorInfo &value);
  bool storesFirstValue(const schema::Operator &op);

  Program &program;
  Body &body;
  Role role;
  const schema::Subgraph *table = nullptr;
  /// By the tensors' indices. Its entries stay where they are.
  std::map<int64_t, Slot> slots;
  std::vector<Function::Parameter> arguments;
  std::string lastEffect;
};

} // namespace tfimport::tflite

#endif // TFIMPORT_LIB_FORMATS_TFLITE_SUBGRAPH_H
