#include "circuits/formats/qasm/names.h"

#include <utility>

namespace qstride::qasm {
namespace {

using enum Word;

// clang-format off
constexpr auto kWords = std::to_array<std::pair<std::string_view, Word>>({
    {"bit", kBit}, {"bool", kBool}, {"int", kInt}, {"uint", kUint}, {"float", kFloat},
    {"angle", kAngle}, {"duration", kDuration}, {"stretch", kDuration}, {"array", kArray},
    {"qubit", kQubit}, {"qreg", kQreg}, {"creg", kCreg}, {"const", kConst}, {"input", kInput},
    {"output", kOutput}, {"readonly", kAccess}, {"mutable", kAccess}, {"let", kLet},
    {"gate", kGate}, {"opaque", kOpaque}, {"def", kDef}, {"OPENQASM", kVersion},
    {"include", kInclude}, {"pragma", kPragma}, {"measure", kMeasure}, {"reset", kReset},
    {"barrier", kBarrier}, {"delay", kDelay}, {"nop", kDelay}, {"box", kBox},
    {"durationof", kDurationOf}, {"if", kIf}, {"else", kElse}, {"for", kFor}, {"in", kIn},
    {"while", kWhile}, {"switch", kSwitch}, {"case", kCase}, {"default", kDefault},
    {"break", kBreak}, {"continue", kContinue}, {"return", kReturn}, {"end", kEnd},
    {"ctrl", kCtrl}, {"negctrl", kNegCtrl}, {"inv", kInv}, {"pow", kPow},
    {"defcalgrammar", kPulse}, {"defcal", kPulse}, {"cal", kPulse}, {"extern", kExtern},
    {"complex", kComplex},
});
// clang-format on

}  // namespace

Names::Names() {
  for (const auto& [text, word] : kWords) find(text).word = word;
}

Name& Names::find(std::string_view text) {
  return all_.try_emplace(text, Name{text}).first->second;
}

}  // namespace qstride::qasm
