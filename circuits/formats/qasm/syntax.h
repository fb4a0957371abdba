// The syntax tree of an OpenQASM program, and its names.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include "circuits/classical/value.h"
#include "circuits/formats/qasm/reader.h"

namespace qstride::qasm {

// An error at a byte of the program or of one of its includes.
struct Fault : std::exception {
  Fault(const char* where, std::string why) : at(where), cause(std::move(why)) {}

  const char* at;
  std::string cause;
};

// No word is reserved, since those of OpenQASM 3 are plain names in OpenQASM 2.
// clang-format off
enum class Word : std::uint8_t {
  kNone,
  kBit, kBool, kInt, kUint, kFloat, kAngle, kDuration, kArray, kQubit,  // The types.
  kQreg, kCreg, kConst, kInput, kOutput, kAccess, kLet, kGate, kOpaque, kDef,
  kVersion, kInclude, kPragma, kMeasure, kReset, kBarrier, kDelay, kBox, kDurationOf,
  kIf, kElse, kFor, kIn, kWhile, kSwitch, kCase, kDefault, kBreak, kContinue, kReturn, kEnd,
  kCtrl, kNegCtrl, kInv, kPow,
  kPulse, kExtern, kComplex,  // Refused.
};
// clang-format on

inline bool is_type(Word word) { return word >= Word::kBit && word <= Word::kQubit; }
inline bool is_modifier(Word word) { return word >= Word::kCtrl && word <= Word::kPow; }

struct Binding;
struct GateDefinition;
struct Node;

// One for each distinct spelling, with what it means at present.
struct Name {
  std::string_view text;
  Word word = Word::kNone;
  bool is_own_gate = false;  // The program declares it, so it starts no statement as a keyword.
  const GateDefinition* gate = nullptr;
  const Node* subroutine = nullptr;
  Binding* binding = nullptr;
};

// The comments give the children, and the fields in use. kEmpty stands for a part left out.
enum class Syntax : std::uint8_t {
  kEmpty,

  kNumber,      // `value`.
  kWideNumber,  // `text` in the base `value`: an integer of over 64 bits.
  kBitString,   // `text`, with its quotes.
  kDuration,    // A real `value`, if it has one: in dt if `text` ends so, and otherwise in ns.
  kName,        // `name`.
  kPhysical,    // $`value`.
  kElement,     // `name`[`value`], which is most operands of most programs.
  kIndex,       // The base; an expression, kRange or kList.
  kRange,       // Start, step, stop.
  kList,        // Any number.
  kConcat,      // The references.
  kUnary,       // `op`; the operand.
  kBinary,      // `op`; both operands.
  kCast,        // kType, the operand.
  kCall,        // `name`; the arguments.
  kMeasure,     // The qubits.
  kType,        // `word`; the width. For an array: the type of its elements, then its sizes.
  kModifier,    // `word`; the argument.

  kGateCall,    // `name`, `gate`; kModifiers, `count` angles, the operands.
  kReset,       // The operands.
  kBarrier,     // The operands.
  kDelay,       // The duration, which may be kEmpty, and the operands.
  kAssign,      // The target, the value. `count` is 1 for a compound assignment with `op`.
  kDeclare,     // `name`, and `word` for const, input or output; kType, the first value.
  kLet,         // `name`; the reference.
  kGate,        // `name`; kList of angles, kList of qubits, the body or kEmpty if opaque.
  kSubroutine,  // `name`; kList of kDeclare, the result's kType, the body.
  kBlock,       // The statements.
  kIf,          // The condition, then, else.
  kFor,         // `name`; kType, what it runs over, the body.
  kWhile,       // The condition, the body.
  kSwitch,      // The value; then for each case a kList, empty for the default, and the body.
  kExit,        // `word` is break, continue, return or end; the value returned.
  kInclude,     // `text`.
};

struct Node {
  class Iterator {
   public:
    explicit Iterator(Node* node) : node_(node) {}
    Node& operator*() const { return *node_; }
    void operator++() { node_ = node_->next; }
    bool operator==(const Iterator&) const = default;

   private:
    Node* node_;
  };

  Syntax kind = Syntax::kEmpty;
  Word word = Word::kNone;
  Operator op{};
  bool is_literal = false;  // An expression of numbers and operators alone.
  std::uint16_t height = 1;
  int count = 0;
  std::string_view text;  // Its first token, unless the kind says otherwise.
  Name* name = nullptr;
  const GateDefinition* gate = nullptr;  // Inside a gate's body: as it was at the definition.
  Value value;
  Node* first = nullptr;
  Node* last = nullptr;
  Node* next = nullptr;

  // The children.
  Iterator begin() const { return Iterator(first); }
  static Iterator end() { return Iterator(nullptr); }
  const Node& second() const { return *first->next; }
  std::size_t size() const {
    std::size_t children = 0;
    for (const Node* child = first; child != nullptr; child = child->next) ++children;
    return children;
  }

  bool is_empty() const { return kind == Syntax::kEmpty; }
  [[noreturn]] void fail(const std::string& cause) const { throw Fault(text.data(), cause); }
};

// Counts a level of recursion for as long as it lives.
class Level {
 public:
  Level(int& depth, const char* at) : depth_(depth) { check(++depth, at); }
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;
  ~Level() { --depth_; }

  static void check(int depth, const char* at) {
    if (depth > kMaxQasmNesting) refuse(at);
  }

 private:
  [[noreturn]] static void refuse(const char* at) {
    throw Fault(at, "blocks, expressions and calls are nested beyond the limit of " +
                        std::to_string(kMaxQasmNesting) + " levels");
  }

  int& depth_;
};

}  // namespace qstride::qasm
