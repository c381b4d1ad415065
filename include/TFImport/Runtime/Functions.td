//===- Functions.td - The table of runtime functions ----------------------===//
//
// Each section is a file of lib/Runtime/Ops. See
// docs/internals/runtime-functions.md.
//
//===----------------------------------------------------------------------===//

include "TFImport/Runtime/FunctionBase.td"

// A ragged function is called twice: first with no room for values, to count
// them. Row `i` holds the values `[splits[i], splits[i + 1])`.
def Splits : Vec<Int64>;
defvar RaggedStrings = (outs Splits:$splits, Vec<String>:$values);

//===----------------------------------------------------------------------===//
// AddStrings.cpp, StringConstants.cpp, StringScopes.cpp and Strings.cpp
//===----------------------------------------------------------------------===//

// `depth` is the number of scopes around this one.
def BeginStringScope : Function<"Notes which strings exist before a loop",
    (ins Number:$depth), (outs), [UsesState, NeedsHeap]>;

def CollectStrings : Function<
    "May free the strings of a scope that are in none of the `roots`",
    (ins Number:$depth, Number:$rootCount, Others:$roots), (outs),
    [UsesState, NeedsHeap]>;

def AddStrings : Function<"Joins the elements of two tensors of one shape",
    (ins String:$heads, String:$tails), (outs String:$joined), [NeedsHeap]>;

def InternStrings : Function<"Gives constant strings their handles",
    (ins Vec<UInt8>:$bytes, Vec<Int64>:$lengths), (outs Vec<String>:$strings),
    [NeedsHeap]>;

def JoinRows : Function<"Joins the strings of each row",
    (ins String:$parts, Splits:$splits, Text:$separator, Flag:$skipsEmptyStart),
    (outs Vec<String>:$joined), [NeedsHeap]>;

def NGrams : Function<
    "The n-grams of each row; `glue` is the separator, left pad and right pad",
    (ins Vec<String>:$tokens, Splits:$splits, Vec<Int64>:$widths,
         Vec<String>:$glue, Number:$mostPads, Flag:$keepsShortRows),
    RaggedStrings, [NeedsHeap]>;

def SplitAtBytes : Function<"Cuts each string at any of some bytes",
    (ins Vec<String>:$texts, Text:$delimiters, Flag:$skipsEmpty),
    RaggedStrings, [NeedsHeap]>;

def SplitAtSeparator : Function<"Cuts each string at a separator",
    (ins Vec<String>:$texts, Text:$separator, Number:$mostCuts),
    RaggedStrings, [NeedsHeap]>;

def RankStrings : Function<"How many distinct strings sort before each one",
    (ins Vec<String>:$texts), (outs Vec<Int64>:$ranks), [NeedsHeap]>;

def StringLength : Function<"Counts bytes or UTF-8 characters",
    (ins String:$texts, Flag:$inCharacters), (outs Int64:$lengths), [NeedsHeap]>;

def Substring : Function<"Takes a part of each string",
    (ins String:$texts, AnyIndex:$positions, AnyIndex:$lengths,
         Flag:$inCharacters),
    (outs String:$texts), [CanFail, NeedsHeap]>;

// Gives a string for each string.
class Rewrite<string summary, dag others = (ins), list<Trait> traits = []>
    : Function<summary, !con((ins String:$texts), others), (outs String:$texts),
               traits # [NeedsHeap]>;

def StripStrings : Rewrite<"Removes the white space at both ends">;
def ChangeCase : Rewrite<"Changes the case of ASCII letters",
    (ins Flag:$toUpper)>;

//===----------------------------------------------------------------------===//
// BeamSearch.cpp and EditDistance.cpp
//===----------------------------------------------------------------------===//

// `labels` is `[path, sequence, step]`, with -1 after the end of a path.
def BeamSearch : Function<"The likeliest labellings of each sequence, by CTC",
    (ins OfRank<3, AnyFloat>:$logits, Vec<Int32>:$lengths, Number:$width),
    (outs OfRank<3, Int64>:$labels, Mat<AnyFloat>:$scores),
    [CanFail, NeedsHeap]>;

def EditDistance : Function<"The Levenshtein distance of each pair of rows",
    (ins Vec<Int64>:$sources, Splits:$sourceSplits, Vec<Int64>:$targets,
         Splits:$targetSplits),
    (outs Vec<Int64>:$distances), [NeedsHeap]>;

//===----------------------------------------------------------------------===//
// CSV.cpp
//===----------------------------------------------------------------------===//

// With no `columns`, a record must have as many fields as there are rows.
def SplitCSV : Function<"A row for each of the `columns` of some records",
    (ins Vec<String>:$records, Text:$delimiter, Flag:$hasQuotes,
         Vec<Int64>:$columns),
    (outs Mat<String>:$fields), [CanFail, NeedsHeap]>;

//===----------------------------------------------------------------------===//
// CTCLoss.cpp
//===----------------------------------------------------------------------===//

def CTCLoss : Function<
    "The CTC loss of each sequence; `flags` has the fields of `Options`",
    (ins OfRank<3, AnyFloat>:$logits, Mat<Int64>:$labelIndices,
         Vec<Int32>:$labels, Vec<Int32>:$lengths, Vec<Bool>:$flags),
    (outs Vec<AnyFloat>:$losses, OfRank<3, AnyFloat>:$gradient),
    [CanFail, NeedsHeap]>;

//===----------------------------------------------------------------------===//
// CustomOps.cpp
//===----------------------------------------------------------------------===//

// `names` are those of the op and its attributes. `types` has the `DataType` of
// each input, attribute and result. `tensors` are the inputs, the attributes,
// and each result's shape, with -1 for a size that the op decides. A call of
// `tfimpCustom.f` has this record too, and runs the user's C function `f`.
def RunOpHandler : Function<"Runs a custom op through the instance's handler",
    (ins Vec<String>:$names, Vec<Int64>:$types, Number:$inputCount,
         Others:$tensors),
    (outs Others:$tensors), [CanFail, UsesState, NeedsHeap]>;

def GetKeptShape : Function<"The shape of a result that the last op has kept",
    (ins Number:$index), (outs Vec<Int64>:$shape), [UsesState, NeedsHeap]>;

def TakeKept : Function<"A result that the last op has kept",
    (ins Number:$index), (outs AnyType:$value), [UsesState, NeedsHeap]>;

//===----------------------------------------------------------------------===//
// Encodings.cpp
//===----------------------------------------------------------------------===//

def FormatNumbers : Function<"Prints each number, as `snprintf` does",
    (ins Tensor<["Int64", "UInt64", "Float64", "Complex128"]>:$numbers,
         Text:$format),
    (outs String:$texts), [CanFail, NeedsHeap]>;

def FormatStrings : Rewrite<"Prints each string, as `snprintf` does",
    (ins Text:$format), [CanFail]>;

def ParseNumbers : Function<"The number that each string spells",
    (ins String:$texts),
    (outs Tensor<AnyFloat.Types # AnyIndex.Types # ["UInt32", "UInt64"]>:$numbers),
    [CanFail, NeedsHeap]>;

def CopyBytes : Function<
    "A row of each string's bytes from `offset`, and then zeros",
    (ins String:$texts, Number:$offset, Number:$reversedWordBytes),
    (outs MinRank<1, AnyType>:$rows), [NeedsHeap]>;

def PackBytes : Function<"A string of the bytes of each row",
    (ins Mat<AnyType>:$rows), (outs Vec<String>:$texts), [NeedsHeap]>;

def EncodeBase64 : Rewrite<"Encodes as web-safe Base64", (ins Flag:$pads)>;
def DecodeBase64 : Rewrite<"Decodes web-safe Base64", (ins), [CanFail]>;

class Hash<string summary, dag others = (ins)>
    : Function<summary, !con((ins String:$texts), others),
               (outs UInt64:$hashes), [NeedsHeap]>;

def Fingerprint : Hash<"FarmHash's fingerprint of each string">;
def MurmurHash : Hash<"MurmurHash64A of each string, with TensorFlow's seed">;
def SipHash : Hash<"SipHash of each string, with a key of two words",
    (ins Vec<Int64>:$key)>;

//===----------------------------------------------------------------------===//
// Example.cpp
//===----------------------------------------------------------------------===//

// `types` has the `DataType` of each key.
defvar Examples = (ins String:$examples, Vec<String>:$keys, Vec<Int64>:$types);
// `[key, example, 3]`.
def Places : OfRank<3, Int64>;
// The feature whose key is at `index`.
defvar Feature = !con(Examples, (ins Places:$places, Number:$index));
def FeatureValues : Tensor<["Int64", "Float32"]>;

def ExampleLocate : Function<
    "Finds each key's values, and gives their total and their largest count",
    Examples, (outs Places:$places, Vec<Int64>:$totals, Vec<Int64>:$maxima),
    [CanFail, NeedsHeap]>;

def ExampleRagged : Function<"All the values of a feature",
    Feature, (outs Splits:$splits, Vec<FeatureValues>:$values), [NeedsHeap]>;

def ExampleDense : Function<
    "A row for each example; `fallback` is a default row, or has no elements",
    !con(Feature, (ins FeatureValues:$fallback)),
    (outs Mat<FeatureValues>:$rows), [CanFail, NeedsHeap]>;

// `widths` has the number of values that each step must have, or -1.
def SequenceLocate : Function<
    "Finds each key's feature lists, and counts their steps and their values",
    !con(Examples, (ins Vec<Int64>:$widths, Vec<Bool>:$mayBeMissing)),
    (outs Places:$places, Vec<Int64>:$steps, Vec<Int64>:$totals),
    [CanFail, NeedsHeap]>;

def SequenceRagged : Function<"All the values of a feature list",
    Feature, (outs Splits:$stepSplits, Splits:$valueSplits,
                   Vec<FeatureValues>:$values), [NeedsHeap]>;

//===----------------------------------------------------------------------===//
// FFT.cpp
//===----------------------------------------------------------------------===//

def AnyComplex : Tensor<["Complex64", "Complex128"]>;

def FFT : Function<"The Fourier transform along the middle axis, or its inverse",
    (ins OfRank<3, AnyComplex>:$signal, Flag:$isInverse),
    (outs OfRank<3, AnyComplex>:$spectrum), [NeedsHeap]>;

// The spectrum of a row of `n` real numbers has `n / 2 + 1` frequencies.
multiclass RealTransforms<Tensor real, Tensor complex> {
  def RealFFT # NAME : Function<"The Fourier transform of each real row",
      (ins MinRank<1, real>:$signal), (outs MinRank<1, complex>:$spectrum),
      [NeedsHeap]>;
  def InverseRealFFT # NAME : Function<"The real row that has each spectrum",
      (ins MinRank<1, complex>:$spectrum), (outs MinRank<1, real>:$signal),
      [NeedsHeap]>;
}
defm "32" : RealTransforms<Float32, Tensor<["Complex64"]>>;
defm "64" : RealTransforms<Float64, Complex128>;

//===----------------------------------------------------------------------===//
// Images.cpp, Bmp.cpp, Gif.cpp, Jpeg.cpp, Png.cpp and Inflate.cpp
//===----------------------------------------------------------------------===//

// A decoder is called twice: first with no room for `pixels`, to read only the
// `header`, which is `[frames, height, width, channels, is GIF, is BMP]`. If
// `channels` is 0, the file decides.
class ImageDecoder<string summary, dag options = (ins)>
    : Function<summary, !con((ins Text:$file, Number:$channels), options),
               (outs Vec<Int64>:$header,
                     Tensor<["UInt8", "UInt16", "Float32"], 4, 4>:$pixels),
               [CanFail, NeedsHeap]>;

// `window` is `[top, left, height, width]`, or empty for the whole image.
defvar JpegOptions = (ins Number:$ratio, Flag:$smoothsChroma, Flag:$isAccurate,
    Flag:$recovers, Scalar<Float32>:$leastFraction, Vec<Int32>:$window);

def DecodeImage : ImageDecoder<"Decodes a JPEG, PNG, GIF or BMP file",
    !con(JpegOptions, (ins Flag:$takesFirstFrame))>;
def DecodeJpeg : ImageDecoder<"Decodes a JPEG file", JpegOptions>;
def DecodeBmp : ImageDecoder<"Decodes a BMP file">;

def ReadJpegShape : Function<"`[height, width, channels]`",
    (ins Text:$file), (outs Vec<Int64>:$shape), [CanFail, NeedsHeap]>;

// `density` is `[unit, x, y]`, as in JFIF.
def EncodeJpeg : Function<"A JPEG file of an image with 1 or 3 channels",
    (ins OfRank<3, UInt8>:$image, Number:$quality, Flag:$isProgressive,
         Flag:$optimizesSize, Flag:$halvesChroma, Vec<Int64>:$density,
         Text:$xmp),
    (outs Text:$file), [CanFail, NeedsHeap]>;

def EncodePng : Function<"A PNG file of each image, which has 1 to 4 channels",
    (ins Tensor<["UInt8", "UInt16"], 3>:$images, Number:$compression),
    (outs String:$files), [CanFail, NeedsHeap]>;

def Inflate : Rewrite<"Decompresses zlib's format, or gzip's",
    (ins Flag:$isGzip), [CanFail]>;

//===----------------------------------------------------------------------===//
// Orthogonal.cpp and Triangular.cpp
//===----------------------------------------------------------------------===//

def Double : Tensor<["Float64", "Complex128"]>;
def Matrices : MinRank<2, Double>;

def QR : Function<"The QR decomposition of each matrix",
    (ins Matrices:$matrices), (outs Matrices:$q, Matrices:$r), [NeedsHeap]>;

def SVD : Function<"The singular value decomposition of each matrix",
    (ins Matrices:$matrices),
    (outs MinRank<1, Double>:$values, Matrices:$u, Matrices:$v), [NeedsHeap]>;

def LU : Function<"Factors each matrix as `matrix[order] = L * U`",
    (ins Matrices:$matrices),
    (outs Matrices:$factors, MinRank<1, Int64>:$order, Int64:$parity),
    [NeedsHeap]>;

def Cholesky : Function<"The lower Cholesky factor of each matrix, or NaN",
    (ins Matrices:$matrices), (outs Matrices:$factors), [NeedsHeap]>;

def SolveTriangular : Function<
    "Solves with a lower (0), unit lower (1) or upper (2) `triangle`",
    (ins Matrices:$matrices, Matrices:$rhs, Number:$triangle),
    (outs Matrices:$solutions), [NeedsHeap]>;

//===----------------------------------------------------------------------===//
// Eigenvalues.cpp and MatrixFunctions.cpp
//===----------------------------------------------------------------------===//

def Inexact : Tensor<AnyFloat.Types # ["Complex64", "Complex128"]>;
def ComplexMatrices : MinRank<2, Complex128>;

// `vectors` have no columns if they are not wanted.
def HermitianEig : Function<
    "The eigenvalues, in ascending order, of each matrix's lower triangle",
    (ins MinRank<2, Inexact>:$matrices),
    (outs MinRank<1, Inexact>:$values, MinRank<2, Inexact>:$vectors),
    [CanFail, NeedsHeap]>;

def Eig : Function<"The eigenvalues and eigenvectors of each matrix",
    (ins Matrices:$matrices),
    (outs MinRank<1, Complex128>:$values, ComplexMatrices:$vectors),
    [CanFail, NeedsHeap]>;

class MatrixFunction<string what, Tensor t>
    : Function<"The " # what # " of each matrix", (ins t:$matrices),
               (outs t:$matrices), [NeedsHeap]>;

def MatrixExponential : MatrixFunction<"exponential", ComplexMatrices>;
def MatrixLogarithm : MatrixFunction<"principal logarithm", ComplexMatrices>;
def MatrixSquareRoot : MatrixFunction<"principal square root", Matrices>;

//===----------------------------------------------------------------------===//
// Banded.cpp
//===----------------------------------------------------------------------===//

def Rows : MinRank<2, Inexact>;

def SolveBanded : Function<
    "Solves with triangular matrices, whose `bands` start at the diagonal",
    (ins Rows:$bands, Rows:$rhs, Flag:$isLower), (outs Rows:$solutions)>;

def SolveTridiagonal : Function<
    "Solves with three diagonals, or gives NaN; `factors` is room to work in",
    (ins Rows:$diagonals, Rows:$rhs, Flag:$swapsRows, Flag:$perturbsPivots),
    (outs Rows:$solutions, Rows:$factors)>;

//===----------------------------------------------------------------------===//
// Sequential.cpp
//===----------------------------------------------------------------------===//

def RunningLogSumExp : Function<"The running `log(sum(exp(x)))` of each row",
    (ins MinRank<1, AnyFloat>:$x), (outs MinRank<1, AnyFloat>:$totals)>;

def FitDecreasing : Function<
    "The nearest row that never rises, and the number of each element's step",
    (ins Mat<AnyFloat>:$x), (outs Mat<AnyFloat>:$fit, Mat<Int32>:$steps)>;

//===----------------------------------------------------------------------===//
// Ragged.cpp
//===----------------------------------------------------------------------===//

def LocateInRows : Function<"Each value's row, and its place in that",
    (ins Splits:$splits), (outs Mat<Int64>:$coordinates)>;

//===----------------------------------------------------------------------===//
// Random.cpp and Distributions.cpp
//===----------------------------------------------------------------------===//

def MixSeed : Function<
    "Turns a seed of two integers, however weak, into a key and a counter",
    (ins Vec<AnyIndex>:$seed), (outs Vec<UInt64>:$key, Vec<UInt64>:$counter)>;

// Draws from a Philox generator, and gives the counter for the next call.
class Sampler<string summary, Tensor samples, dag parameters = (ins),
              list<Trait> traits = []>
    : Function<summary,
               !con((ins Vec<UInt64>:$key, Vec<UInt64>:$counter), parameters),
               (outs samples:$samples, Vec<UInt64>:$counter), traits>;

def RandomBits : Sampler<"Samples uniform bits", Tensor<["UInt32", "UInt64"]>>;
def RandomNormal : Sampler<"Samples standard normal numbers", AnyFloat>;
def TruncatedNormal : Sampler<"Samples normal numbers in (-2, 2)", AnyFloat>;
def RandomOrder : Sampler<"Samples a permutation", Vec<Int64>>;
def RandomCorner : Sampler<"Samples a row and a column, each up to its limit",
    Vec<Int64>, (ins Vec<Int64>:$limits)>;
def RandomGamma : Sampler<"Samples gamma distributions",
    Float64, (ins Float64:$parameters)>;
def RandomPoisson : Sampler<"Samples Poisson distributions, up to `largest`",
    Float64, (ins Float64:$parameters, Scalar<Float64>:$largest)>;
def RandomClasses : Sampler<"Samples classes for each row of logits",
    Mat<Int64>, (ins Mat<Float64>:$logits), [NeedsHeap]>;
def RandomBinomial : Sampler<
    "Samples binomial distributions; `means` are those of the rarer outcomes",
    Float64, (ins Float64:$counts, Float64:$chances, Float64:$means)>;

//===----------------------------------------------------------------------===//
// BoundedNormal.cpp, Candidates.cpp and Permutation.cpp
//===----------------------------------------------------------------------===//

def HalfOrFloat : Tensor<["Float16"] # AnyFloat.Types>;

def BoundedNormal : Sampler<"Samples a row from each cut normal distribution",
    Mat<HalfOrFloat>,
    (ins Vec<HalfOrFloat>:$means, Vec<HalfOrFloat>:$deviations,
         Vec<HalfOrFloat>:$lows, Vec<HalfOrFloat>:$highs), [CanFail]>;

// Samples classes, and also gives the number of tries that this took.
class CandidateSampler<string summary, dag parameters>
    : Function<summary,
               !con((ins Vec<UInt64>:$key, Vec<UInt64>:$counter), parameters,
                    (ins Flag:$isUnique)),
               (outs Vec<Int64>:$samples, Number:$tries, Vec<UInt64>:$counter),
               [CanFail, NeedsHeap]>;

def UniformCandidates : CandidateSampler<"Samples classes below `range` alike",
    (ins Number:$range)>;
def ZipfCandidates : CandidateSampler<"Samples classes by Zipf's law",
    (ins Number:$range)>;
def WeightedCandidates : CandidateSampler<
    "Samples a class, and keeps it by its share or else takes its alias",
    (ins Vec<Float32>:$shares, Vec<Int64>:$aliases)>;

def PermuteIndices : Function<
    "Where each index goes in a permutation of `[0, last]`; a key has 3 words",
    (ins UInt64:$indices, UInt64:$lasts, Tensor<["UInt32"]>:$keys,
         Number:$rounds),
    (outs UInt64:$places)>;

//===----------------------------------------------------------------------===//
// PoolingRegions.cpp
//===----------------------------------------------------------------------===//

def RandomPoolingRegions : Sampler<
    "Samples the borders that cut `length` into parts of about one size",
    Vec<Int64>, (ins Number:$length, Flag:$isPseudoRandom)>;

//===----------------------------------------------------------------------===//
// Regex.cpp
//===----------------------------------------------------------------------===//

def RegexReplace : Rewrite<"Replaces the first match, or all of them",
    (ins Text:$pattern, Text:$replacement, Flag:$isGlobal), [CanFail]>;

def RegexFullMatch : Function<"Whether all of each string matches",
    (ins String:$texts, Text:$pattern), (outs Bool:$matches),
    [CanFail, NeedsHeap]>;

//===----------------------------------------------------------------------===//
// SampleCrop.cpp
//===----------------------------------------------------------------------===//

// `size` is `[height, width]`. The ranges are `[least, most]`.
def SampleCrop : Sampler<
    "Samples `[top, left, height, width]` until that covers enough of a box",
    Vec<Int64>,
    (ins Vec<Int64>:$size, Mat<Float32>:$boxes, Scalar<Float32>:$leastCovered,
         Vec<Float32>:$aspectRatios, Vec<Float32>:$areas, Number:$attempts),
    [CanFail]>;

//===----------------------------------------------------------------------===//
// Ranking.cpp and Sorting.cpp
//===----------------------------------------------------------------------===//

// With `room` for four keys for each in a row, it sorts the row.
def FindHighest : Function<"The positions of each row's highest keys, in order",
    (ins MinRank<1, AnyIndex>:$keys),
    (outs MinRank<1, Int64>:$positions, Vec<AnyIndex>:$room)>;

// `room` is as long as a row, and `place` is less than that.
def FindNthHighest : Function<
    "The position of each row's key that has `place` others above it",
    (ins MinRank<1, AnyIndex>:$keys, Number:$place),
    (outs Int64:$positions, Vec<AnyIndex>:$room)>;

// `room` is longer than the list of rows.
def FindFirstEqual : Function<"For each row, the first that equals it",
    (ins Mat<Int64>:$keys), (outs Vec<Int64>:$firsts, Vec<Int64>:$room)>;

def SortRows : Function<
    "For each row, the first that equals it; and the rows' stable sorted order",
    (ins Mat<Int64>:$keys), (outs Vec<Int64>:$firsts, Vec<Int64>:$order)>;

def MergeRows : Function<
    "The place of each row when two sorted lists merge; equal rows share one",
    (ins Mat<Int64>:$first, Mat<Int64>:$second),
    (outs Vec<Int64>:$firstPlaces, Vec<Int64>:$secondPlaces, Number:$count)>;

class Bound<string which>
    : Function<"The " # which # " place for each key in its sorted row",
               (ins Mat<Int64>:$sorted, Mat<Int64>:$keys),
               (outs Mat<Int64>:$positions)>;

def LowerBound : Bound<"first">;
def UpperBound : Bound<"last">;

//===----------------------------------------------------------------------===//
// Special.cpp and Integrals.cpp
//===----------------------------------------------------------------------===//

// The operands have the shape of the result.
class Special<string summary, dag operands>
    : Function<summary, operands, (outs AnyFloat:$values)>;

def Igamma : Special<"The lower regularized incomplete gamma function",
    (ins AnyFloat:$a, AnyFloat:$x)>;
def Igammac : Special<"The upper regularized incomplete gamma function",
    (ins AnyFloat:$a, AnyFloat:$x)>;
def Betainc : Special<"The regularized incomplete beta function",
    (ins AnyFloat:$a, AnyFloat:$b, AnyFloat:$x)>;
def GammaSampleDerivative : Special<"A gamma sample's derivative by its `alpha`",
    (ins AnyFloat:$alpha, AnyFloat:$sample)>;
def Zeta : Special<"Hurwitz's zeta function", (ins AnyFloat:$x, AnyFloat:$q)>;
def Polygamma : Special<"A derivative of the digamma function",
    (ins AnyFloat:$order, AnyFloat:$x)>;
def IgammaGradA : Special<"The derivative of `Igamma` for `a`",
    (ins AnyFloat:$a, AnyFloat:$x)>;

class UnarySpecial<string summary> : Special<summary, (ins AnyFloat:$x)>;

foreach kind = ["I0", "I0e", "I1", "I1e", "J0", "J1", "K0", "K0e", "K1", "K1e",
                "Y0", "Y1"] in
def Bessel # kind : UnarySpecial<"The Bessel function " # kind>;

def Ndtri : UnarySpecial<"The quantile of the standard normal distribution">;
def Dawsn : UnarySpecial<"Dawson's integral">;
def Expint : UnarySpecial<"The exponential integral, or NaN below 0">;
def FresnelCos : UnarySpecial<"Fresnel's cosine integral">;
def FresnelSin : UnarySpecial<"Fresnel's sine integral">;
def Spence : UnarySpecial<"The dilogarithm of `1 - x`">;

//===----------------------------------------------------------------------===//
// Suppression.cpp
//===----------------------------------------------------------------------===//

// Gives each row's kept indices, their scores, and how many there are.
class Suppression<string summary, dag boxes, list<Trait> traits = []>
    : Function<summary,
               !con(boxes, (ins MinRank<1, Float32>:$scores,
                                Scalar<Float32>:$overlapThreshold,
                                Scalar<Float32>:$scoreThreshold,
                                Scalar<Float32>:$sigma)),
               (outs MinRank<1, Int32>:$indices, MinRank<1, Float32>:$scores,
                     Int32:$counts),
               traits # [NeedsHeap]>;

def SuppressBoxes : Suppression<"Non-maximum suppression of boxes",
    (ins MinRank<2, Float32>:$boxes), [CanFail]>;
def SuppressOverlaps : Suppression<"Non-maximum suppression by given overlaps",
    (ins Mat<Float32>:$overlaps)>;

//===----------------------------------------------------------------------===//
// Tables.cpp
//===----------------------------------------------------------------------===//

// The strings of a constant table: the bytes of all, and the splits between.
defvar PackedStrings = (ins Vec<Int8>:$bytes, Splits:$splits);

def IndexIntegers : Function<"Builds a hash index of keys",
    (ins Int64:$keys), (outs Vec<Int32>:$index)>;

def FindIntegers : Function<"The position of each wanted key, or `kNoKey`",
    (ins Int64:$wanted, Vec<Int32>:$index, Int64:$keys),
    (outs Int64:$positions)>;

// The index holds the first `count` keys. New ones get the next positions.
// `taken` is scratch, with more than twice as many elements as `wanted`.
def PlaceIntegers : Function<"A position and a bucket for each wanted key",
    (ins Vec<Int64>:$wanted, Vec<Int32>:$index, Vec<Int64>:$keys, Number:$count),
    (outs Vec<Int32>:$positions, Vec<Int64>:$buckets, Number:$newCount,
          Vec<Int32>:$taken)>;

def FindStrings : Function<"The position of each wanted key, or `kNoKey`",
    !con((ins String:$wanted, Vec<Int32>:$index), PackedStrings),
    (outs Int64:$positions), [NeedsHeap]>;

def TakeStrings : Function<"The string at each position; `kNoKey` gives \"\"",
    !con((ins Int64:$positions), PackedStrings), (outs String:$strings),
    [NeedsHeap]>;

//===----------------------------------------------------------------------===//
// TensorProto.cpp
//===----------------------------------------------------------------------===//

// `type` is a `DataType`. `elements` has those of one tensor after another.
def WriteProtos : Function<"A `TensorProto` for each row of `shapes`",
    (ins Vec<AnyType>:$elements, Mat<Int64>:$shapes, Number:$type,
         Flag:$listsStrings),
    (outs Vec<String>:$protos), [NeedsHeap]>;

def MeasureProtos : Function<
    "Checks each `TensorProto`, and gives its shape or its number of elements",
    (ins Vec<String>:$protos, Number:$type, Flag:$flattens),
    (outs Mat<Int64>:$shapes), [CanFail, NeedsHeap]>;

def ReadProtos : Function<"The elements of protos that have been measured",
    (ins Vec<String>:$protos, Number:$type), (outs Vec<AnyType>:$elements),
    [CanFail, NeedsHeap]>;

//===----------------------------------------------------------------------===//
// Unicode.cpp and Charsets.cpp
//===----------------------------------------------------------------------===//

// What to do about an invalid character: TensorFlow's attribute `errors`, and
// the code point that replaces it.
defvar ErrorPolicy = (ins Text:$errors, Number:$replacement);

class Decoder<string summary>
    : Function<summary,
               !con((ins String:$texts, Text:$encoding), ErrorPolicy,
                    (ins Flag:$rejectsControls)),
               (outs Splits:$splits, Vec<Int32>:$codes, Vec<Int64>:$offsets),
               [CanFail, NeedsHeap]>;

def UnicodeDecode : Decoder<"The code points of UTF-8 strings">;
def UnicodeDecodeCharset : Decoder<"The code points of strings in any encoding">;

def UnicodeEncode : Function<"A string for each row of code points",
    !con((ins Vec<Int32>:$codes, Splits:$splits, Text:$encoding), ErrorPolicy),
    (outs Vec<String>:$texts), [CanFail, NeedsHeap]>;

def UnicodeChangeCase : Rewrite<"Changes the case of UTF-8 strings",
    (ins Flag:$toUpper), [CanFail]>;

def UnicodeScript : Function<"ICU's number for the script of each code point",
    (ins Int32:$codes), (outs Int32:$scripts), [NeedsHeap]>;

//===----------------------------------------------------------------------===//
// Variables.cpp and StateLookups.cpp
//===----------------------------------------------------------------------===//

// A C string.
def VariableName : Vec<Int8>;

def HasState : Function<"Whether a variable has a value",
    (ins VariableName:$name), (outs Scalar<Bool>:$hasValue), [UsesState]>;

// The variable's first axis gets the size `length`. Its elements are then taken
// as rows of the given size. Later rows win, and those outside are dropped.
def WriteRows : Function<"Replaces rows of a variable, if the call succeeds",
    (ins VariableName:$name, Number:$length, Vec<Int64>:$positions,
         MinRank<1, AnyType>:$rows),
    (outs), [CanFail, UsesState]>;

// These three see the value that the variable had when the call first read it.
def FindInState : Function<
    "The last position of each wanted key in a variable, or `kNoKey`",
    (ins Int64:$wanted, VariableName:$name), (outs Int64:$positions),
    [NeedsHeap]>;

// The variable has the keys of a dense table, and `unused` are the two that mark
// its unused buckets. `places` means nothing if fewer are unused than `keys`.
def PlaceInState : Function<
    "How many buckets are used, and those that inserting `keys` in turn fills",
    (ins VariableName:$name, Mat<Int64>:$unused, Mat<Int64>:$keys,
         Vec<Int64>:$hashes),
    (outs Number:$used, Vec<Int64>:$places), [CanFail, NeedsHeap]>;

def TakeFromState : Function<
    "The strings at some offsets in a variable; one outside gives \"\"",
    (ins Int64:$offsets, VariableName:$name), (outs String:$strings),
    [NeedsHeap]>;

//===----------------------------------------------------------------------===//
// PreparedWeights.cpp
//===----------------------------------------------------------------------===//

// These do for read-only variables what the compiler does for constants.
def DescribePairs : Function<"The `pairs` of a `kernel.unpack`",
    (ins OfRank<4, Float32>:$packed, Number:$numColumns),
    (outs OfRank<3, Float32>:$pairs), [NeedsHeap]>;

def GuardFilter : Function<
    "The channel weights of a `kernel.winograd_input`; NaN refuses every tile",
    (ins OfRank<4, Float32>:$filter, Flag:$ignoresShortData),
    (outs Vec<Float32>:$channelWeights), [NeedsHeap]>;

def TransformFilter : Function<"A filter for Winograd's method",
    (ins OfRank<4, Float32>:$filter, Vec<Float64>:$factors),
    (outs OfRank<4, Float32>:$matrices), [NeedsHeap]>;

//===----------------------------------------------------------------------===//
// Wav.cpp
//===----------------------------------------------------------------------===//

def ReadWavHeader : Function<
    "`[frames, channels, sample rate, the offset of the samples]`",
    (ins Text:$file), (outs Vec<Int64>:$header), [CanFail, NeedsHeap]>;
