#include "simulator/channel/subject.h"

#include "circuits/classical/expression_text.h"
#include "circuits/formats/foreign.h"
#include "circuits/formats/text_file.h"
#include "circuits/load.h"
#include "circuits/noise/load.h"
#include "circuits/noise/readers.h"
#include "circuits/rules.h"
#include "simulator/channel/forms.h"

namespace qstride::channel {
namespace {

using formats::Json;

bool has_any(const Json& object, std::initializer_list<std::string_view> keys) {
  return std::ranges::any_of(keys, [&](auto key) { return object.find(key) != nullptr; });
}

// Gives the value's place to the errors of `make`.
template <class Make>
Channel made_at(const Json& value, const Make& make) {
  std::optional<Channel> channel;
  value.locate([&] { channel = make(); });
  return *channel;
}

Channel kraus_in(const Json& list) {
  ChannelSpec spec{"kraus"};
  for (const Json& rows : list.list()) spec.matrices.push_back(noise::matrix_in(rows));
  return made_at(list, [&] { return from_spec(spec); });
}

Channel op_in(const Json& op) {
  const bool of_model = op.find("channel") != nullptr;
  const char* name = of_model ? "channel" : "gate";
  const char* qubits = of_model ? "on" : "qubits";
  noise::allow_keys(op, {name, qubits, "params", "paulis", "matrix", "matrices"});
  ChannelSpec spec = noise::spec_in(op, name, qubits);
  const Json* params = op.find("params");
  for (const Json& param : params != nullptr ? params->list() : std::span<const Json>{}) {
    param.locate([&] {
      const Expression value = param.is(Json::Type::kString) ? parse_expression(param.string())
                                                             : Expression(param.number());
      if (value.constant() == nullptr) throw InputError("a channel's parameters must be constants");
      spec.params.push_back(value.constant()->real());
    });
  }
  return made_at(op, [&] {
    check_indices("qubit", kMaxCircuitQubits, spec.qubits);
    return from_spec(spec);
  });
}

Channel form_in(const Json& object) {
  noise::allow_keys(object, {"matrices", "superoperator", "choi", "ptm"});
  if (object.members().size() > 1) object.members()[1].fail("give the channel in one form only");
  const Json& form = object.members()[0];
  if (form.key() == "matrices") return kraus_in(form);
  const std::vector<Complex> numbers = noise::matrix_in(form);
  const Shape shape(2, std::ssize(form.list()));
  return made_at(form, [&] {
    if (form.key() == "choi") return from_choi({numbers.data(), shape});
    if (form.key() == "superoperator") return from_superoperator({numbers.data(), shape});
    const auto real = [&](std::int64_t i) {
      if (numbers[i].imag() != 0) throw InputError("a Pauli transfer matrix is real");
      return numbers[i].real();
    };
    return from_ptm(tabulate(shape, real).view());
  });
}

// None for what the readers of circuits must take, or refuse.
std::optional<Subject> json_subject(std::string_view text, std::string_view name) {
  text = formats::without_byte_order_mark(text);
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos) {
    formats::refuse_file(name, "is empty; give a channel, a noise model or a circuit");
  }
  // Only a circuit's reader takes more values than a tree holds.
  if ((text[start] != '{' && text[start] != '[') || text.size() > 2 * formats::kMaxJsonValues) {
    return std::nullopt;
  }
  if (auto circuit = formats::from_foreign(text, name)) return std::move(*circuit);
  const formats::Source source{text, name};
  const Json root = Json::parse(source);
  if (root.is(Json::Type::kList)) return kraus_in(root);
  if (has_any(root, {"ops", "num_qubits"})) return std::nullopt;
  if (has_any(root, {"gate", "channel"})) return op_in(root);
  if (has_any(root, {"matrices", "superoperator", "choi", "ptm"})) return form_in(root);
  if (has_any(root, {"rules", "readout", "relaxation", "errors", "gates", "coupling_map"})) {
    return parse_noise(text, name);
  }
  root.fail(R"(this is no channel (with "gate", "matrices", "superoperator", "choi" or "ptm"), )"
            R"(no noise model (with "rules") and no circuit (with "ops"))");
}

}  // namespace

Subject load_subject(const std::filesystem::path& path) {
  const std::string text = formats::read_text(path);
  if (auto subject = json_subject(text, path.string())) return std::move(*subject);
  return parse_file(text, path);
}

Subject load_subject(std::istream& stream, std::string_view name) {
  const std::string text = formats::read_text(stream, name);
  if (auto subject = json_subject(text, name)) return std::move(*subject);
  return parse(text, name);
}

}  // namespace qstride::channel
