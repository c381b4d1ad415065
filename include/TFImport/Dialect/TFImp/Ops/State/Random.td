//===- Random.td - Ops that draw random numbers ---------------------------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"

defvar Uniforms = "Uniformly distributed numbers in [0, 1)";
defvar UniformInts = "Uniformly distributed integers in [`minval`, `maxval`)";
defvar Normals = "Standard normal numbers";
defvar TruncatedNormals = "Standard normal numbers in (-2, 2)";

//===----------------------------------------------------------------------===//
// Ops that give other numbers each time they run
//===----------------------------------------------------------------------===//

class Stateful<string name, string summary, dag operands, TFImp_Tensor result>
    : TFImp_StatefulOp<name, summary> {
  let arguments = !con(operands, (ins IntOr<0>:$seed, IntOr<0>:$seed2));
  let results = (outs result:$output);
}

class StatefulFloats<string name, string summary>
    : Stateful<name, summary, (ins Vec<IndexVar<"T">>:$shape),
               TypeVar<"dtype", Floats>>;

def RandomUniformOp : StatefulFloats<"RandomUniform", Uniforms>;
def RandomStandardNormalOp : StatefulFloats<"RandomStandardNormal", Normals>;
def TruncatedNormalOp : StatefulFloats<"TruncatedNormal", TruncatedNormals>;

defvar Bound = TypeVar<"Tout", Indices>;
def RandomUniformIntOp : Stateful<"RandomUniformInt", UniformInts,
    (ins Vec<IndexVar<"T">>:$shape, Scalar<Bound>:$minval,
         Scalar<Bound>:$maxval), Bound>;

def RandomGammaOp : Stateful<"RandomGamma",
    "Samples of a gamma distribution for each `alpha`",
    (ins Vec<IndexVar<"S">>:$shape, FloatT:$alpha), FloatT>;

def RandomPoissonOp : Stateful<"RandomPoisson",
    "Samples of a Poisson distribution for each `rate`",
    (ins Vec<IndexVar<"S">>:$shape, TypeVar<"dtype", Floats>:$rate),
    TypeVar<"dtype", Floats>>;

def RandomPoissonV2Op : Stateful<"RandomPoissonV2",
    "Samples of a Poisson distribution for each `rate`, in another type",
    (ins Vec<IndexVar<"S">>:$shape,
         TypeVar<"R", Floats # Indices, "float64">:$rate),
    TypeVar<"dtype", Floats # Indices, "int64">>;

def MultinomialOp : Stateful<"Multinomial",
    "Classes drawn by the softmax of each row of `logits`",
    (ins Mat<RealT>:$logits, Scalar<Int32>:$num_samples),
    Mat<IndexVar<"output_dtype", "int64">>>;

def RandomShuffleOp : Stateful<"RandomShuffle",
    "`value` in a random order along its first axis", (ins AnyT:$value), AnyT>;

def RandomCropOp : Stateful<"RandomCrop",
    "A part of `image` of the height and width `size`, at a random place",
    (ins OfRank<3, RealT>:$image, Vec<Int64>:$size), OfRank<3, RealT>>;

//===----------------------------------------------------------------------===//
// Ops whose operands decide the numbers
//===----------------------------------------------------------------------===//

defvar Seed = Vec<IndexVar<"Tseed", "int64">>;
defvar Words = Vec<Fixed<"uint64">>;

def StatelessRandomGetKeyCounterOp : TFImp_Op<"StatelessRandomGetKeyCounter",
    "The generator's key and counter that `seed` stands for"> {
  let arguments = (ins Seed:$seed);
  let results = (outs Words:$key, Words:$counter);
}

defvar BySeed = (ins Vec<IndexVar<"T">>:$shape, Seed:$seed);
defvar ByKey = (ins Vec<IndexVar<"Tshape">>:$shape, Words:$key, Words:$counter,
                    Scalar<Int32>:$alg);

class StatelessFloats<string name, string summary, dag operands>
    : TFImp_Op<name, summary> {
  let arguments = operands;
  let results = (outs TypeVar<"dtype", Floats, "float32">:$output);
}

class SeededFloats<string name, string summary>
    : StatelessFloats<name, summary # ", from a seed", BySeed>;
class KeyedFloats<string name, string summary>
    : StatelessFloats<name, summary # ", from a key and a counter", ByKey>;

def StatelessRandomUniformOp : SeededFloats<"StatelessRandomUniform", Uniforms>;
def StatelessRandomNormalOp : SeededFloats<"StatelessRandomNormal", Normals>;
def StatelessTruncatedNormalOp
    : SeededFloats<"StatelessTruncatedNormal", TruncatedNormals>;
def StatelessRandomUniformV2Op
    : KeyedFloats<"StatelessRandomUniformV2", Uniforms>;
def StatelessRandomNormalV2Op : KeyedFloats<"StatelessRandomNormalV2", Normals>;
def StatelessTruncatedNormalV2Op
    : KeyedFloats<"StatelessTruncatedNormalV2", TruncatedNormals>;

class StatelessInts<string name, string source, dag operands,
                    list<string> types>
    : TFImp_Op<name, UniformInts # ", from " # source> {
  defvar T = TypeVar<"dtype", types>;
  let arguments = !con(operands, (ins Scalar<T>:$minval, Scalar<T>:$maxval));
  let results = (outs T:$output);
}

def StatelessRandomUniformIntOp
    : StatelessInts<"StatelessRandomUniformInt", "a seed", BySeed, Indices>;
def StatelessRandomUniformIntV2Op
    : StatelessInts<"StatelessRandomUniformIntV2", "a key and a counter", ByKey,
                    Indices # ["uint32", "uint64"]>;
