#include "circuits/formats/qasm/reader.h"

#include <algorithm>

#include "circuits/formats/qasm/files.h"
#include "circuits/formats/qasm/lowering.h"
#include "circuits/formats/qasm/parser.h"
#include "circuits/formats/source.h"

namespace qstride::qasm {
namespace {

// Each statement is lowered as soon as it is parsed, so only definitions stay in memory.
class Reader {
 public:
  Reader(std::string_view text, std::string_view name, const QasmOptions& options)
      : files_(text, name, options), lowering_(tree_.names, options.max_steps) {
    constexpr std::string_view kShortestOp = "x $0;";
    lowering_.reserve(std::min({static_cast<std::size_t>(std::ranges::count(text, ';')),
                                text.size() / kShortestOp.size(), kMaxOps}));
  }

  Circuit read() {
    try {
      read(files_.main());
      return lowering_.finish(files_);
    } catch (const Fault& fault) {
      const std::string caller =
          lowering_.is_in_call() ? " (reached from " + files_.place(statement_) + ")" : "";
      throw InputError(files_.place(fault.at) + ": " + fault.cause + caller);
    }
  }

 private:
  void read(const File& file) {
    lowering_.allow_steps(file.text.size());
    Parser parser(file.text, tree_);
    std::size_t kept = tree_.used;
    while (Node* statement = parser.next_statement()) {
      statement_ = statement->text.data();
      const Syntax kind = statement->kind;
      if (kind == Syntax::kInclude) {
        read(files_.include(*statement, file));
      } else {
        lowering_.top_level(*statement);
      }
      if (kind == Syntax::kInclude || kind == Syntax::kGate || kind == Syntax::kSubroutine) {
        kept = tree_.used;
      }
      tree_.used = kept;
    }
  }

  Files files_;
  Tree tree_;
  Lowering lowering_;
  const char* statement_ = nullptr;
};

}  // namespace
}  // namespace qstride::qasm

namespace qstride {

bool looks_like_qasm(std::string_view text) {
  text = formats::without_byte_order_mark(text);
  const char* end = text.data() + text.size();
  const std::string_view rest(qasm::skip_blanks(text.data(), end), end);
  if (rest.empty() || rest[0] == '{' || rest[0] == '[') return false;
  constexpr std::size_t kHeaderBytes = 4096;
  return qasm::starts_name(rest[0]) || rest[0] == '@' || rest.starts_with("#pragma") ||
         rest.starts_with("/*") || rest.substr(0, kHeaderBytes).find("OPENQASM") != rest.npos;
}

Circuit from_qasm(std::string_view text, std::string_view name, const QasmOptions& options) {
  return qasm::Reader(text, name, options).read();
}

}  // namespace qstride
