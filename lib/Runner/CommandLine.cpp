//===- CommandLine.cpp - The flags of tfimp-run ---------------------------===//

#include "TFImport/Runner/Run.h"

#include <charconv>

using namespace tfimport;
using namespace tfimport::runner;

const char *const runner::kUsage =
    R"(OVERVIEW: Runs a model that tfimp-compile has made

  tfimp-run model.so --input image=cat.npy --output probs=probs.npy

USAGE: tfimp-run MODEL.so [options]

OPTIONS:
  --input NAME=FILE.npy   Feed an array
  --input NAME=FILE.npz   Feed the archive's array NAME, or its only one
  --input FILE.npz        Feed the archive's arrays to the inputs of their names
  --input NAME=@FILE      Feed a file's bytes as one string
  --output NAME=FILE.npy  Save an output
  --output NAME=@FILE     Save one string as a file's bytes
  --output NAME           Print an output (default: print them all)
  --signature KEY         The entry point, if the model has several
  --threads N             How many threads to use (default: one for each CPU)
  --seed N                Make random ops that have no seed repeat their numbers
  --memory-limit BYTES    Fail a call that needs more memory, such as 512M or 2G
  --repeat N              Time N more calls, and print the times as JSON
  --profile               Print the time and the speed of each kernel
  --help                  Print this text
)";

static Failure parseCount(const std::string &flag, const std::string &text,
                          int32_t &count) {
  const char *end = text.data() + text.size();
  auto parsed = std::from_chars(text.data(), end, count);
  if (parsed.ec != std::errc() || parsed.ptr != end || count < 1)
    return flag + " expects a positive number, but found '" + text + "'";
  return {};
}

static Failure parseSeed(const std::string &text, uint64_t &seed) {
  const char *end = text.data() + text.size();
  int64_t number;
  auto parsed = std::from_chars(text.data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end || number < 0)
    return "--seed expects a number from 0 to 2^63 - 1, but found '" + text +
           "'";
  seed = TFIMP_SEED(number);
  return {};
}

static Failure parseBytes(const std::string &text, uint64_t &bytes) {
  const char *end = text.data() + text.size();
  auto parsed = std::from_chars(text.data(), end, bytes);
  // Each letter is a further power of 1024.
  size_t letter = parsed.ptr + 1 == end
                      ? std::string_view("KMGT").find(*parsed.ptr)
                      : std::string_view::npos;
  size_t shift = letter == std::string_view::npos ? 0 : 10 * (letter + 1);
  if (parsed.ec != std::errc() || (parsed.ptr != end && shift == 0) ||
      bytes == 0 || bytes > uint64_t(INT64_MAX) >> shift)
    return "--memory-limit expects a positive number of bytes, perhaps with K, "
           "M, G or T, but found '" +
           text + "'";
  bytes <<= shift;
  return {};
}

static Failure applyFlag(const std::string &flag,
                         const std::optional<std::string> &value,
                         RunOptions &options) {
  std::string text = value.value_or("");
  if (flag == "--threads" || flag == "--repeat")
    return parseCount(flag, text,
                      flag == "--threads" ? options.threads : options.repeat);
  if (flag == "--seed")
    return parseSeed(text, options.seed);
  if (flag == "--memory-limit")
    return parseBytes(text, options.memoryLimit);
  if (flag == "--input")
    options.inputs.push_back(text);
  else if (flag == "--output")
    options.outputs.push_back(text);
  else if (flag == "--signature")
    options.signature = text;
  else
    return "unknown option '" + flag + "'; see --help";
  return value ? std::nullopt : Failure(flag + " expects a value");
}

Failure runner::parseCommandLine(std::span<char *const> arguments,
                                 RunOptions &options) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    std::string argument = arguments[i];
    if (argument == "--help" || argument == "-h") {
      options.help = true;
      return {};
    }
    if (argument == "--profile") {
      options.profile = true;
      continue;
    }
    if (!argument.starts_with('-')) {
      if (!options.library.empty())
        return "expected one model, but found '" + options.library + "' and '" +
               argument + "'";
      options.library = argument;
      continue;
    }
    size_t equals = argument.find('=');
    std::optional<std::string> value;
    if (equals != argument.npos)
      value = argument.substr(equals + 1);
    else if (i + 1 < arguments.size())
      value = arguments[++i];
    if (Failure failure = applyFlag(argument.substr(0, equals), value, options))
      return failure;
  }
  if (options.library.empty())
    return "no model is named; see --help";
  return {};
}
