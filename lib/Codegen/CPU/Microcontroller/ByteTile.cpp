//===- ByteTile.cpp - Microkernels for bytes on a Cortex-M ----------------===//

#include "ByteTile.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;
using Instruction = ByteTile::Instruction;
using RowLayout = ByteTile::RowLayout;

//===----------------------------------------------------------------------===//
// The loops
//===----------------------------------------------------------------------===//

namespace {
/// What each register of a loop holds.
struct Registers {
  ArrayRef<StringLiteral> sums, rows;
  StringLiteral weights;
  /// The address of the weights at which the loop ends.
  StringLiteral end;
  ArrayRef<StringLiteral> temporaries;
};

/// Writes the assembly of a tile.
class Assembler {
public:
  explicit Assembler(const ByteTile &tile);

  void addDepth(int64_t steps);
  /// Adds steps with no loop. With `starts`, the sums have no values yet.
  void addSteps(int64_t count, bool starts);
  /// Returns how many steps one iteration of the loop takes.
  int64_t getUnrolledSteps() const;
  int64_t countInstructions() const { return llvm::count(text, '\n'); }

  Registers registers;
  std::string text;

private:
  template <typename... Arguments>
  void add(const char *format, Arguments &&...arguments) {
    text += llvm::formatv(format, std::forward<Arguments>(arguments)...);
    text += '\n';
  }
  void clearSums();
  void addHeliumStep(bool starts);
  /// Leaves the even bytes of `word` there, and the odd ones in `odd`.
  void splitWord(Type type, StringRef word, StringRef odd);
  void addPairs(StringRef sum, std::array<StringRef, 2> x,
                std::array<StringRef, 2> y, bool starts);
  void addSmladStep(bool starts);
  void loadByte(Type type, StringRef target, StringRef base, int64_t offset);
  void addScalarSteps(int64_t count);

  const ByteTile &tile;
};
} // namespace

static Registers assignRegisters(const ByteTile &tile) {
  // `vmlava` sums only in even registers.
  static constexpr StringLiteral kEven[] = {"r0", "r2",  "r4",  "r6",
                                            "r8", "r10", "r12", "lr"};
  static constexpr StringLiteral kOdd[] = {"r1", "r3"};
  static constexpr StringLiteral kVectors[] = {"q0", "q1", "q2"};
  // `ldm` wants its registers in order, and is shorter with low ones.
  static constexpr StringLiteral kSmladSums[] = {"r5", "r6", "r8", "r9"};
  static constexpr StringLiteral kSmladRow[] = {"r4"};
  static constexpr StringLiteral kSmladTemporaries[] = {
      "r0", "r1", "r2", "r3", "r10", "r11", "r7"};
  // Thumb-1 computes in the first eight.
  static constexpr StringLiteral kLowSums[] = {"r0", "r1", "r2", "r3"};
  static constexpr StringLiteral kLowRow[] = {"r4"};
  static constexpr StringLiteral kLowTemporaries[] = {"r6", "r7"};

  size_t count = tile.rows * tile.columns;
  switch (tile.instruction) {
  case Instruction::Helium:
    return {ArrayRef(kEven).take_front(count),
            ArrayRef(kOdd).take_front(tile.rows), "r5", "r9", kVectors};
  case Instruction::Smlad:
    return {ArrayRef(kSmladSums).take_front(count), kSmladRow, "lr", "r12",
            ArrayRef(kSmladTemporaries).drop_back(tile.columns == 1)};
  case Instruction::Mla:
  case Instruction::Muls:
    return {ArrayRef(kLowSums).take_front(count), kLowRow, "r5", "r12",
            kLowTemporaries};
  }
  llvm_unreachable("unknown instruction");
}

Assembler::Assembler(const ByteTile &tile)
    : registers(assignRegisters(tile)), tile(tile) {}

/// The loop's own two instructions should be few beside its body. Thumb-1
/// bounds both the offset of a load and the reach of the branch.
int64_t Assembler::getUnrolledSteps() const {
  if (tile.instruction == Instruction::Muls &&
      !tile.types.lhs.isUnsignedInteger())
    return 4;
  return tile.columns > 1 ? 4 : 8;
}

void Assembler::clearSums() {
  for (StringRef sum : registers.sums)
    add("movs {0}, #0", sum);
}

void Assembler::addHeliumStep(bool starts) {
  for (auto [row, address] : llvm::enumerate(registers.rows))
    add("vldrb.u8 q{0}, [{1}], #16", row, address);
  for (int64_t column : llvm::seq(tile.columns)) {
    add("vldrb.u8 q2, [{0}], #16", registers.weights);
    for (int64_t row : llvm::seq(tile.rows))
      add("vmlav{0}.{1}8 {2}, q{3}, q2", starts ? "" : "a",
          tile.types.lhs.isUnsignedInteger() ? 'u' : 's',
          registers.sums[row * tile.columns + column], row);
  }
}

void Assembler::splitWord(Type type, StringRef word, StringRef odd) {
  char sign = type.isUnsignedInteger() ? 'u' : 's';
  add("{0}xtb16 {1}, {2}, ror #8", sign, odd, word);
  add("{0}xtb16 {1}, {1}", sign, word);
}

void Assembler::addPairs(StringRef sum, std::array<StringRef, 2> x,
                         std::array<StringRef, 2> y, bool starts) {
  if (starts)
    add("smuad {0}, {1}, {2}", sum, x[0], y[0]);
  else
    add("smlad {0}, {1}, {2}, {0}", sum, x[0], y[0]);
  add("smlad {0}, {1}, {2}, {0}", sum, x[1], y[1]);
}

/// Four bytes of one operand are widened once, and the other streams past them.
void Assembler::addSmladStep(bool starts) {
  ArrayRef<StringLiteral> words = registers.temporaries.take_front(4);
  std::array<StringRef, 2> held = {registers.temporaries[4],
                                   registers.temporaries[5]};
  StringRef row = registers.rows.front();
  if (tile.layout == RowLayout::Runs) {
    StringRef odd = registers.temporaries.back();
    add("ldr {0}, [{1}], #4", held[0], row);
    add("ldm {0}!, {{{1}}", registers.weights, llvm::join(words, ", "));
    splitWord(tile.types.lhs, held[0], held[1]);
    for (auto [sum, word] : llvm::zip_equal(registers.sums, words)) {
      splitWord(tile.types.rhs, word, odd);
      addPairs(sum, {word, odd}, held, starts);
    }
    return;
  }
  add("ldr {0}, [{1}], #4", held[0], registers.weights);
  splitWord(tile.types.rhs, held[0], held[1]);
  for (int64_t first = 0; first < tile.rows; first += 2) {
    int64_t count = std::min<int64_t>(tile.rows - first, 2);
    add("ldm {0}!, {{{1}}", row, llvm::join(words.take_front(2 * count), ", "));
    for (int64_t i : llvm::seq(count))
      addPairs(registers.sums[first + i], {words[2 * i], words[2 * i + 1]},
               held, starts);
  }
}

void Assembler::loadByte(Type type, StringRef target, StringRef base,
                         int64_t offset) {
  bool isSigned = !type.isUnsignedInteger();
  // Thumb-1's `ldrsb` would need a register for the offset.
  bool extends = isSigned && tile.instruction == Instruction::Muls;
  add("ldr{0}b {1}, [{2}, #{3}]", isSigned && !extends ? "s" : "", target, base,
      offset);
  if (extends)
    add("sxtb {0}, {0}", target);
}

/// The tile is one row or one column, whose byte all its sums share.
void Assembler::addScalarSteps(int64_t count) {
  std::pair one(tile.types.rhs, registers.weights);
  std::pair many(tile.types.lhs, registers.rows.front());
  if (tile.columns > 1)
    std::swap(one, many);
  StringRef held = registers.temporaries[0], other = registers.temporaries[1];
  int64_t width = std::ssize(registers.sums);
  for (int64_t step : llvm::seq(count)) {
    loadByte(one.first, held, one.second, step);
    for (auto [number, sum] : llvm::enumerate(registers.sums)) {
      loadByte(many.first, other, many.second, step * width + number);
      if (tile.instruction == Instruction::Mla) {
        add("mla {0}, {1}, {2}, {0}", sum, other, held);
      } else {
        add("muls {0}, {1}, {0}", other, held);
        add("adds {0}, {0}, {1}", sum, other);
      }
    }
  }
  add("adds {0}, #{1}", one.second, count);
  add("adds {0}, #{1}", many.second, count * width);
}

void Assembler::addSteps(int64_t count, bool starts) {
  if (tile.group == 1 || count == 0) {
    if (starts)
      clearSums();
    if (count > 0)
      addScalarSteps(count);
    return;
  }
  for (int64_t step : llvm::seq(count)) {
    if (tile.instruction == Instruction::Helium)
      addHeliumStep(starts && step == 0);
    else
      addSmladStep(starts && step == 0);
  }
}

void Assembler::addDepth(int64_t steps) {
  int64_t unrolled = getUnrolledSteps();
  int64_t first = steps <= unrolled ? steps : steps % unrolled;
  addSteps(first, /*starts=*/true);
  if (steps - first == unrolled) {
    addSteps(unrolled, /*starts=*/false);
  } else if (steps > first) {
    text += "1: ";
    addSteps(unrolled, /*starts=*/false);
    add("cmp {0}, {1}", registers.weights, registers.end);
    text += "bne 1b\n";
  }
}

ByteTile::Result ByteTile::multiply(KernelBuilder &b, ValueRange rowAddresses,
                                    Value weights, int64_t depth) const {
  int64_t steps = llvm::divideCeil(depth, group);
  Assembler assembler(*this);
  assembler.addDepth(steps);
  const Registers &registers = assembler.registers;

  // The results are the sums and then the addresses, which have moved on.
  SmallVector<std::string> constraints;
  auto constrain = [&](StringRef kind, ArrayRef<StringLiteral> names) {
    for (StringRef name : names)
      constraints.push_back((kind + "{" + name + "}").str());
  };
  constrain("=", registers.sums);
  constrain("=", registers.weights);
  constrain("=", registers.rows);
  auto resultType = LLVM::LLVMStructType::getLiteral(
      b.getContext(), SmallVector<Type>(constraints.size(), b.getI32Type()));
  constrain("", registers.weights);
  constrain("", registers.rows);
  Values operands = {weights};
  llvm::append_range(operands, rowAddresses);
  if (steps >= 2 * assembler.getUnrolledSteps()) {
    constrain("", registers.end);
    operands.push_back(b.add(
        weights, arith::ConstantIntOp::create(b, steps * group * columns, 32)));
  }
  constrain("~", registers.temporaries);
  constrain("~", {"cc", "memory"});

  Value results =
      LLVM::InlineAsmOp::create(
          b, resultType, operands, assembler.text, llvm::join(constraints, ","),
          /*has_side_effects=*/true, /*is_align_stack=*/false,
          LLVM::TailCallKind::None, /*asm_dialect=*/nullptr,
          /*operand_attrs=*/nullptr)
          .getRes();
  Result result;
  for (int64_t index : llvm::seq(rows * columns))
    result.sums.push_back(LLVM::ExtractValueOp::create(b, results, index));
  result.nextWeights = LLVM::ExtractValueOp::create(b, results, rows * columns);
  return result;
}

//===----------------------------------------------------------------------===//
// Choosing a tile
//===----------------------------------------------------------------------===//

StringRef ByteTile::getName() const {
  static constexpr StringLiteral kNames[] = {"helium_vmlava", "thumb_smlad",
                                             "thumb_mla", "thumb_muls"};
  return kNames[llvm::to_underlying(instruction)];
}

int64_t ByteTile::getRowBytes(int64_t depth) const {
  return rows * int64_t(llvm::alignTo(depth, group)) *
         (layout == RowLayout::InterleavedHalves ? 2 : 1);
}

std::vector<ByteTile> ByteTile::list(ProductTypes types,
                                     const Processor &processor) {
  if (!processor.isMicrocontroller() || !types.lhs.isInteger(8) ||
      !types.rhs.isInteger(8))
    return {};
  const Machine &machine = processor.machine;
  if (machine.has("mve") && types.lhs == types.rhs)
    return {{Instruction::Helium, types, 1, 4, 16, RowLayout::Runs},
            {Instruction::Helium, types, 2, 4, 16, RowLayout::Runs}};

  bool hasSmlad = machine.has("dsp");
  Instruction instruction = hasSmlad                ? Instruction::Smlad
                            : machine.has("thumb2") ? Instruction::Mla
                                                    : Instruction::Muls;
  int64_t group = hasSmlad ? 4 : 1;
  std::vector<ByteTile> tiles = {
      {instruction, types, 1, 4, group, RowLayout::Runs}};
  for (int64_t rows = 1; rows <= 4; ++rows)
    tiles.push_back({instruction, types, rows, 1, group,
                     hasSmlad ? RowLayout::InterleavedHalves
                              : RowLayout::InterleavedBytes});
  return tiles;
}

/// The rows of a tile may take this much RAM, or half of what the result does.
static constexpr int64_t kMaxRowBytes = 2304;
/// About what it takes to start a tile, to fetch a column's factors, and to
/// finish one sum.
static constexpr double kTileInstructions = 12, kColumnInstructions = 6,
                        kSumInstructions = 6;

std::optional<ByteTile> ByteTile::choose(const Contraction &form,
                                         const Processor &processor,
                                         std::optional<PanelFormat> format) {
  int64_t rows = getStaticSize(form, form.rows).value_or(0);
  int64_t columns = getStaticSize(form, form.columns).value_or(0);
  int64_t depth = getStaticSize(form, form.depth).value_or(0);
  if (rows == 0 || columns == 0 || depth == 0)
    return std::nullopt;

  bool isOneRun = getStaticSize(form, form.depth.back()) == depth;

  std::optional<ByteTile> best;
  double bestCost = INFINITY;
  for (const ByteTile &tile : list(form.getTypes(), processor)) {
    if (format &&
        (format->width != tile.columns || format->group != tile.group))
      continue;
    if (tile.rows > 1 &&
        tile.getRowBytes(depth) > std::max(kMaxRowBytes, rows * columns / 2))
      continue;
    Assembler assembler(tile);
    int64_t steps = assembler.getUnrolledSteps();
    assembler.addSteps(steps, /*starts=*/false);
    double perTile = double(assembler.countInstructions()) / double(steps) *
                         double(llvm::divideCeil(depth, tile.group)) +
                     kTileInstructions +
                     kColumnInstructions * double(tile.columns) +
                     kSumInstructions * double(tile.rows * tile.columns);
    bool isInPlace =
        tile.layout == RowLayout::Runs && isOneRun && depth % tile.group == 0;
    int64_t copies = isInPlace ? 0 : tile.rows * depth;
    double cost = double(llvm::divideCeil(rows, tile.rows)) *
                  (double(llvm::divideCeil(columns, tile.columns)) * perTile +
                   double(2 * copies));
    if (cost < bestCost) {
      best = tile;
      bestCost = cost;
    }
  }
  return best;
}
