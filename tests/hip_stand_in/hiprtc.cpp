// hiprtc's entry points. Only one thread uses a program at a time, so these take no lock.
#include "code_object.h"
#include "host_compiler.h"
#include "runtime.h"

#include <algorithm>
#include <cstring>

namespace stand_in::rtc {

// hiprtcResult.
enum Result {
  Ok = 0,
  InvalidInput = 3,
  InvalidProgram = 4,
  Compilation = 6,
  NoNameExpressionsAfterCompilation = 8,
  NoLoweredNamesBeforeCompilation = 9,
  NameExpressionNotValid = 10,
  InternalError = 11,
};

struct Program {
  File source;
  std::vector<File> headers;
  std::vector<std::string> expressions, lowered_names;
  Compiled compiled;
};

namespace {

// Rewrites a name expression as hiprtc 6.3 does before it takes the address, which garbles a cast.
std::string operand_of(std::string expression) {
  if (expression.back() == ')') {
    expression.pop_back();
    expression.erase(0, expression.find('('));
  }
  return expression.erase(0, expression[0] == '&');
}

// The code that is appended to a program, through which the runtime finds its target and kernels.
std::string exports(const Program &program) {
  std::string text =
      "\n#pragma GCC visibility push(default)\n"
      "extern \"C\" const char stand_in_target[] = STAND_IN_TARGET;\n"
      "extern \"C\" bool stand_in_kernel(int stand_in_i, stand_in::Kernel *stand_in_k) {\n";
  auto &all = program.expressions;
  for (const std::string &expression : all) {
    if (std::count(all.begin(), all.end(), expression) > 1)
      text += "#error redefinition of a name expression\n";
    text += "if (stand_in_i-- == 0) return stand_in::describe(&" + operand_of(expression) +
            ", stand_in_k);\n";
  }
  return text + "return false;\n}\n#pragma GCC visibility pop\n";
}

Result logged(const char *name, Result result) {
  log_call(name, result);
  return result;
}

} // namespace

extern "C" {

Result hiprtcVersion(int *major, int *minor) {
  // The version that HIP 6.3's hiprtc reports.
  *major = 9;
  *minor = 0;
  return Ok;
}

const char *hiprtcGetErrorString(Result result) {
  switch (result) {
  case Ok:
    return "HIPRTC_SUCCESS";
  case InvalidInput:
    return "HIPRTC_ERROR_INVALID_INPUT";
  case InvalidProgram:
    return "HIPRTC_ERROR_INVALID_PROGRAM";
  case Compilation:
    return "HIPRTC_ERROR_COMPILATION";
  case NoNameExpressionsAfterCompilation:
    return "HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION";
  case NoLoweredNamesBeforeCompilation:
    return "HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION";
  case NameExpressionNotValid:
    return "HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID";
  default:
    return "HIPRTC_ERROR_INTERNAL_ERROR";
  }
}

Result hiprtcCreateProgram(Program **program, const char *source, const char *name, int count,
                           const char *const *texts, const char *const *names) {
  if (!source || !*source || count < 0)
    return InvalidInput;
  std::vector<File> headers;
  for (int i = 0; i < count; ++i) {
    if (!*texts[i] || !*names[i])
      return InvalidInput;
    headers.push_back({names[i], texts[i]});
  }
  *program = new Program{{name && *name ? name : "CompileSource", source}, headers, {}, {}, {}};
  return Ok;
}

Result hiprtcDestroyProgram(Program **program) {
  if (!program || !*program)
    return InvalidProgram;
  delete *program;
  return Ok;
}

Result hiprtcAddNameExpression(Program *program, const char *expression) {
  if (!program->compiled.code.empty())
    return NoNameExpressionsAfterCompilation;
  if (!*expression)
    return NameExpressionNotValid;
  program->expressions.push_back(expression);
  return Ok;
}

Result hiprtcCompileProgram(Program *program, int count, const char *const *options) {
  File source = {program->source.name, program->source.text + exports(*program)};
  program->compiled = compile(source, program->headers, {options, options + count});
  if (program->compiled.code.empty())
    return logged(__func__, Compilation);
  try {
    CodeObject code(program->compiled.code.data());
    for (const auto &kernel : code.kernels)
      program->lowered_names.push_back(kernel.symbol);
    return logged(__func__, Ok);
  } catch (Status) {
    program->compiled.code.clear();
    return logged(__func__, InternalError);
  }
}

Result hiprtcGetLoweredName(Program *program, const char *expression, const char **name) {
  if (program->compiled.code.empty())
    return NoLoweredNamesBeforeCompilation;
  auto &known = program->expressions;
  auto found = std::find(known.begin(), known.end(), expression);
  if (found == known.end())
    return NameExpressionNotValid;
  *name = program->lowered_names[found - known.begin()].c_str();
  return Ok;
}

// Unlike NVRTC's, the log has no terminating NUL.
Result hiprtcGetProgramLogSize(Program *program, size_t *size) {
  *size = program->compiled.log.size();
  return Ok;
}

Result hiprtcGetProgramLog(Program *program, char *log) {
  program->compiled.log.copy(log, std::string::npos);
  return Ok;
}

Result hiprtcGetCodeSize(Program *program, size_t *size) {
  *size = program->compiled.code.size();
  return *size ? Ok : InvalidProgram;
}

Result hiprtcGetCode(Program *program, char *code) {
  return program->compiled.code.copy(code, std::string::npos) ? Ok : InvalidProgram;
}

} // extern "C"
} // namespace stand_in::rtc
