"""Writes TFLite files, and runs them on LiteRT's reference kernels."""

import dataclasses

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

REFERENCE, USUAL = OpResolverType.BUILTIN_REF, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
_TYPE_NAMES = {"bytes": "STRING", "object": "STRING"}


@dataclasses.dataclass(frozen=True, eq=False)
class Tensor:
    """What a file says of a tensor. One with no `values` is an op's result."""

    dtype: str
    shape: tuple = ()
    scale: object = None
    zero: object = 0
    axis: int = 0
    values: np.ndarray | None = None
    role: str = "fed"
    """`fed`, `constant` or `variable`."""
    fields: dict = dataclasses.field(default_factory=dict)
    """Others of the schema's table."""

    def but(self, **changes):
        return dataclasses.replace(self, **changes)


def const(value):
    """Returns a constant. Python's numbers are int32 and float32."""
    if isinstance(value, Tensor):
        return value.but(role="constant")
    array = np.asarray(value)
    if not isinstance(value, np.ndarray | np.generic) and array.dtype.kind in "if":
        is_float = array.dtype.kind == "f" and array.size > 0
        array = array.astype(np.float32 if is_float else np.int32)
    dtype = "bytes" if array.dtype.kind == "S" else array.dtype.name
    return Tensor(dtype, array.shape, values=array, role="constant")


def _encode(tensor):
    values = np.asarray(tensor.values)
    if tensor.dtype == "bytes":
        ends = np.cumsum([0, *map(len, values.flat)]) + 4 * (values.size + 2)
        return np.int32([values.size, *ends]).tobytes() + b"".join(values.flat)
    if tensor.dtype == "int4":
        nibbles = np.append(values.ravel() & 15, [0] * (values.size % 2)).astype(np.uint8)
        return (nibbles[::2] | nibbles[1::2] << 4).tobytes()
    return values.tobytes()


class Subgraph:
    def __init__(self, file):
        self.file = file
        self.index = len(file.model.subgraphs)
        self.table = schema.SubGraphT()
        self.table.tensors, self.table.operators = [], []
        self.table.inputs, self.table.outputs = [], []
        file.model.subgraphs.append(self.table)

    def add(self, tensor, name=None, any_size=False):
        """Returns the tensor's index. One that is fed becomes an input."""
        index = len(self.table.tensors)
        table = schema.TensorT()
        table.name = name or f"t{index}"
        table.shape = list(tensor.shape)
        table.type = getattr(schema.TensorType, _TYPE_NAMES.get(tensor.dtype, tensor.dtype.upper()))
        table.isVariable = tensor.role == "variable"
        if any_size and tensor.shape:
            table.shapeSignature = [-1, *tensor.shape[1:]]
        if tensor.scale is not None:
            table.quantization = steps = schema.QuantizationParametersT()
            steps.scale = np.float32(tensor.scale).ravel()
            steps.zeroPoint = np.broadcast_to(np.int64(tensor.zero), steps.scale.shape).copy()
            steps.quantizedDimension = tensor.axis
        if tensor.role == "constant":
            table.buffer = len(self.file.model.buffers)
            self.file.model.buffers.append(schema.BufferT())
            self.file.model.buffers[-1].data = np.frombuffer(_encode(tensor), np.uint8)
        elif tensor.role == "fed" and tensor.values is not None:
            self.table.inputs.append(index)
        vars(table).update(tensor.fields)
        self.table.tensors.append(table)
        return index

    def op(
        self,
        name,
        /,
        inputs,
        outputs,
        options=None,
        custom=None,
        intermediates=None,
        version=1,
        **fields,
    ):
        """Adds an op on the tensors of these indices. `options` names a table, as in `Conv2D`."""
        code = schema.OperatorCodeT()
        code.builtinCode = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        code.version = version
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
        if code.builtinCode == schema.BuiltinOperator.CUSTOM:
            code.customCode = name
        op = schema.OperatorT()
        op.opcodeIndex = len(self.file.model.operatorCodes)
        op.inputs, op.outputs, op.intermediates = list(inputs), list(outputs), intermediates
        if custom is not None:
            op.customOptions = np.frombuffer(custom, np.uint8)
        if options:
            table = getattr(schema, f"{options}OptionsT")()
            assert set(fields) <= set(vars(table)), f"{options} has only {list(vars(table))}"
            vars(table).update(fields)
            if number := getattr(schema.BuiltinOptions, f"{options}Options", None):
                op.builtinOptions, op.builtinOptionsType = table, number
            else:
                op.builtinOptions2 = table
                op.builtinOptions2Type = getattr(schema.BuiltinOptions2, f"{options}Options")
        self.file.model.operatorCodes.append(code)
        self.table.operators.append(op)

    def apply(self, name, /, inputs, result, *arguments, **options):
        """Likewise for an op with one new result, whose index it returns."""
        index = self.add(result.but(values=None))
        self.op(name, inputs, [index], *arguments, **options)
        return index

    def give(self, *outputs):
        self.table.outputs += outputs
        return self

    def sign(self, key, inputs, outputs):
        """Makes this a signature, with the tensors for these keys."""

        def describe(ports):
            return [schema.TensorMapT(name, index) for name, index in ports.items()]

        signature = schema.SignatureDefT()
        signature.signatureKey, signature.subgraphIndex = key, self.index
        signature.inputs, signature.outputs = describe(inputs), describe(outputs)
        self.file.model.signatureDefs.append(signature)
        return self.give(*outputs.values())


class File:
    def __init__(self):
        self.model = schema.ModelT()
        self.model.version = 3
        self.model.buffers = [schema.BufferT()]
        self.model.operatorCodes, self.model.subgraphs, self.model.signatureDefs = [], [], []
        self.main = Subgraph(self)

    def __bytes__(self):
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def write(self, folder, name="model.tflite"):
        (folder / name).write_bytes(bytes(self))
        return folder / name


def open_in_litert(contents, kernels=REFERENCE):
    try:
        interpreter = Interpreter(model_content=contents, experimental_op_resolver_type=kernels)
    except ValueError as error:
        # A few ops have only one kernel, which is not among the reference ones.
        if "Didn't find op" not in str(error):
            raise
        interpreter = Interpreter(model_content=contents, experimental_op_resolver_type=USUAL)
    interpreter.allocate_tensors()
    return interpreter


def invoke(interpreter, inputs):
    """Returns the outputs of the first subgraph."""
    for details, value in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(details["index"], value)
    interpreter.invoke()
    return [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]
