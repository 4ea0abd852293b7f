// Reads the PTX that NVRTC writes, and resolves the names of its registers and variables.

#include <ranges>

#include "opcode.hpp"
#include "source.hpp"
#include "tokens.hpp"

namespace standin::ptx {
namespace {

using Scope = std::map<std::string_view, Operand>;

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(text) {}

  Source read_module() {
    while (!tokens_.peek().empty()) {
      if (tokens_.take(".version") || tokens_.take(".address_size")) {
        tokens_.take();
      } else if (tokens_.take(".target")) {
        source_.architecture = std::stoi(std::string(tokens_.take().substr(sizeof "sm_" - 1)));
      } else if (tokens_.peek() == ".entry" || tokens_.peek() == ".func") {
        read_function(tokens_.take() == ".entry");
      } else if (!tokens_.take(".visible") && !tokens_.take(".weak") && !tokens_.take(".extern") &&
                 !read_declaration()) {
        tokens_.reject();
      }
    }
    require(!source_.kernel.empty(), "PTX without a kernel");
    return std::move(source_);
  }

 private:
  void read_function(bool is_kernel) {
    Function function;
    scopes_.emplace_back();
    function.results = read_parameters(Space::local);
    const std::string_view name = tokens_.take();
    function.parameters = read_parameters(is_kernel ? Space::argument : Space::local);
    if (is_kernel) {
      require(source_.kernel.empty(), "the stand-in takes one kernel for each module");
      source_.kernel = name;
    }
    read_directives();
    if (!tokens_.take(";")) {
      tokens_.expect("{");
      read_block(function);
      source_.functions[name] = std::move(function);
    }
    scopes_.pop_back();
  }

  std::vector<std::uint64_t> read_parameters(Space space) {
    std::vector<std::uint64_t> addresses;
    if (!tokens_.take("(")) return addresses;
    while (!tokens_.take(")")) {
      tokens_.expect(".param");
      addresses.push_back(read_variable(space));
      tokens_.take(",");
    }
    return addresses;
  }

  void read_directives() {
    for (;;) {
      if (tokens_.take(".maxntid")) {
        source_.most_threads = tokens_.take_number();
        while (tokens_.take(",")) source_.most_threads *= tokens_.take_number();
      } else if (tokens_.take(".minnctapersm") || tokens_.take(".maxnreg")) {
        tokens_.take_number();
      } else {
        return;
      }
    }
  }

  /// False if something else comes next.
  bool read_declaration() {
    static const std::map<std::string_view, Space> spaces = {{".global", Space::global},
                                                             {".const", Space::global},
                                                             {".shared", Space::shared},
                                                             {".local", Space::local},
                                                             {".param", Space::local}};
    if (tokens_.take(".reg")) {
      read_registers();
    } else if (spaces.contains(tokens_.peek())) {
      read_variable(spaces.at(tokens_.take()));
    } else {
      return false;
    }
    tokens_.expect(";");
    return true;
  }

  /// "%r<9>" declares %r0 to %r8, which are kept under "%r".
  void read_registers() {
    tokens_.take();
    do {
      scopes_.back()[tokens_.take()] = {.base = source_.registers};
      const bool numbered = tokens_.take("<");
      source_.registers += numbered ? tokens_.take_number() : 1;
      if (numbered) tokens_.expect(">");
    } while (tokens_.take(","));
  }

  std::uint64_t read_variable(Space space) {
    const std::size_t alignment = tokens_.take(".align") ? tokens_.take_number() : 1;
    const std::size_t element = Type::named(tokens_.peek().substr(1)).bits / 8;
    if (element == 0) tokens_.reject();
    tokens_.take();
    if (tokens_.take(".ptr")) {
      tokens_.take(".global");
      if (tokens_.take(".align")) tokens_.take_number();
    }
    const std::string_view name = tokens_.take();
    Variable variable = {space, 0, std::max(alignment, element), element, {}};
    variable.address = ((source_.variables.size() + 1) << kWindowBits) + variable.alignment;
    if (tokens_.take("[")) {
      variable.bytes *= tokens_.take_number();
      tokens_.expect("]");
    }
    require(variable.alignment + variable.bytes <= 1U << kWindowBits, "a variable is too large");
    require(space != Space::shared || variable.address >> 32 == 0, "too many variables");
    if (tokens_.take("=")) variable.contents = read_initialiser(element);
    if (space == Space::global) variable.contents.resize(variable.bytes);
    scopes_.back()[name] = {.number = variable.address};
    return source_.variables.emplace_back(std::move(variable)).address;
  }

  std::string read_initialiser(std::size_t element) {
    std::string contents;
    const bool is_list = tokens_.take("{");
    do {
      const std::uint64_t value = tokens_.take_number();
      contents.append(reinterpret_cast<const char*>(&value), element);
    } while (is_list && tokens_.take(","));
    if (is_list) tokens_.expect("}");
    return contents;
  }

  void read_block(Function& function) {
    scopes_.emplace_back();
    while (!tokens_.take("}")) {
      if (tokens_.take("{")) {
        read_block(function);
      } else if (tokens_.take(".pragma")) {
        while (tokens_.take() != ";") {
        }
      } else if (!read_declaration()) {
        read_label_or_statement(function);
      }
    }
    scopes_.pop_back();
  }

  void read_label_or_statement(Function& function) {
    const auto start = tokens_.peek().begin();
    Statement statement;
    if (tokens_.take("@")) statement.guard = read_operand();
    const std::string_view word = tokens_.take();
    if (tokens_.take(":")) return read_label(function, word);
    statement.opcode = word;
    statement.starts_with_vector = tokens_.peek() == "{";
    while (tokens_.peek() != ";") {
      if (tokens_.peek().find_first_of(",|(){}[]") == 0) {
        tokens_.take();
      } else {
        statement.operands.push_back(read_operand());
      }
    }
    statement.text = {start, tokens_.take().begin()};
    function.statements.push_back(std::move(statement));
  }

  void read_label(Function& function, std::string_view label) {
    if (tokens_.take(".branchtargets")) {
      do function.branch_tables[label].push_back(tokens_.take());
      while (tokens_.take(","));
      tokens_.expect(";");
    } else {
      require(function.labels.emplace(label, function.statements.size()).second, "a label twice");
    }
  }

  Operand read_operand() {
    if (tokens_.at_number()) return {.number = tokens_.take_number()};
    const bool negated = tokens_.take("!");
    Operand operand = look_up(tokens_.take());
    operand.negated = negated;
    if (tokens_.take("+")) operand.number += tokens_.take_number();
    return operand;
  }

  [[nodiscard]] Operand look_up(std::string_view name) const {
    const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    for (const Scope& scope : std::views::reverse(scopes_)) {
      if (const auto found = scope.find(name); found != scope.end()) return found->second;
      const auto found = scope.find(stem);
      if (found != scope.end() && found->second.base >= kFirstDeclared) {
        const Register index = std::stoul(std::string(name.substr(stem.size())));
        return {.base = found->second.base + index};
      }
    }
    return {.name = name};
  }

  Tokens tokens_;
  Source source_;
  std::vector<Scope> scopes_ = {{{"%tid.x", {kThreadIndex}},
                                 {"%ctaid.x", {kGroupIndex}},
                                 {"%ntid.x", {kThreadCount}},
                                 {"%nctaid.x", {kGroupCount}},
                                 {"%laneid", {kLaneIndex}},
                                 {"%lanemask_lt", {kLowerLanes}},
                                 {"_", {kSink}}}};
};

}  // namespace

Source parse(std::string_view text) { return Parser(text).read_module(); }

}  // namespace standin::ptx
