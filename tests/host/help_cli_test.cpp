#include <gmock/gmock.h>

#include <boost/algorithm/string/replace.hpp>
#include <sstream>

#include "common/input/yaml.hpp"
#include "common/plan/compile.hpp"
#include "common/scenario/verbs.hpp"
#include "host/report/catalogue.hpp"
#include "host/report/causes.hpp"
#include "tests/support/cli.hpp"

namespace streamjam::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

/// As an editor sees it, which takes numbers and booleans for what they are.
json json_of(const Node& node) {
  if (node.kind == Node::Kind::null) return nullptr;
  if (node.kind == Node::Kind::scalar)
    return json::accept(node.scalar) ? json::parse(node.scalar) : json(node.scalar);
  json whole = node.kind == Node::Kind::list ? json::array() : json::object();
  for (const Node& child : node.children)
    (whole.is_array() ? whole.emplace_back() : whole[child.key]) = json_of(child);
  return whole;
}

std::string loader_message(const std::string& yaml) {
  try {
    const Scenario scenario = scenario_of(yaml);
    compile(scenario, h100());
    read_expectation(scenario, "h100", 1);
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

std::string with_step(std::string_view step) {
  return text("threads: {{t: {{steps: [{}]}}}}\n", step);
}

class Schema : public Cli {
 protected:
  void SetUp() override {
    Cli::SetUp();
    ASSERT_EQ(shell("streamjam schema > schema.json").status, 0);
    if (shell("command -v jsonschema").status != 0) GTEST_SKIP() << "no jsonschema";
  }

  /// Those of the documents that a validator accepts.
  [[nodiscard]] std::vector<std::string> accepted(const std::vector<std::string>& documents) const {
    std::string command = "jsonschema --output pretty schema.json";
    for (Index index = 0; index < documents.size(); ++index) {
      write(std::to_string(index), json_of(parse_yaml(documents[index])).dump());
      command += text(" -i {}", index);
    }
    const Exit exit = shell(command);
    std::vector<std::string> valid;
    for (Index index = 0; index < documents.size(); ++index) {
      if (exit.out.find(text("[SUCCESS]===({})", index)) != std::string::npos)
        valid.push_back(documents[index]);
    }
    return valid;
  }
};

TEST_F(Schema, AcceptsEveryBuiltInScenario) {
  std::vector<std::string> documents{"streams: {a: }\nflags: f\n" +
                                     with_step("{launch: 7, takes: 1.5 µs, times: 1_000, shared: 1kib}")};
  EXPECT_EQ(loader_message(documents.front()), "");
  for (const auto& [name, document] : built_in_scenarios()) documents.emplace_back(document);
  EXPECT_EQ(accepted(documents), documents);
}

TEST_F(Schema, RefusesWhatTheLoaderDoes) {
  const auto good = with_step("{launch: k}");
  std::vector<std::string> documents{"name: a",
                                     "threads: {}",
                                     "threads: {t: {count: 2}}",
                                     good + "stream: {}",
                                     good + "expect: hangs",
                                     good + "expect: {verdict: deadlock, cause: luck}",
                                     good + "env: {LD_PRELOAD: x}",
                                     good + "streams: {a: legacy}"};
  for (const auto* step :
       {"", "launch", "{lunch: k}", "{launch: k, sync: device}", "{launch: k, bytes: 1}",
        "{launch: k, takes: 5}", "{launch: k, times: 0}", "{launch: k, shared: 1KB}", "{copy: sideways}",
        "{copy: to-host, memory: device}", "{repeat: 2}", "{callback: [{lunch: k}]}"})
    documents.push_back(with_step(step));
  for (const auto& document : documents) EXPECT_NE(loader_message(document), "") << document;
  documents.push_back(good);
  EXPECT_EQ(accepted(documents), std::vector{good});
}

// The loader lists what it would take in place of a word that is like none of them.
TEST_F(Cli, HasASchemaWithTheLoadersWords) {
  const json schema = json::parse(shell("streamjam schema").out);
  const auto good = with_step("{launch: k}");
  const auto step = [](Verb verb) {
    return text("/definitions/step/anyOf/{}/properties",
                std::ranges::find(verb_table(), verb, &VerbEntry::verb) - verb_table().begin());
  };
  EXPECT_EQ(schema["definitions"]["step"]["anyOf"].size(), verb_table().size());
  for (const auto& [yaml, path] : std::vector<std::pair<std::string, std::string>>{
           {"zzzz: 1", "/properties"},
           {"threads: {t: {zzzz: 1}}", "/properties/threads/additionalProperties/properties"},
           {good + "streams: {a: zzzz}", "/properties/streams/additionalProperties/anyOf/0/anyOf/0/enum"},
           {good + "streams: {a: {zzzz: 1}}", "/properties/streams/additionalProperties/anyOf/1/properties"},
           {good + "buffers: {a: {zzzz: 1}}", "/properties/buffers/additionalProperties/anyOf/1/properties"},
           {good + "expect: {zzzz: 1}", "/properties/expect/anyOf/1/properties"},
           {with_step("{call: zzzz}"), step(Verb::call) + "/call/anyOf/0/enum"},
           {with_step("{copy: to-host, memory: zzzz}"), step(Verb::copy) + "/memory/anyOf/0/enum"}}) {
    const auto refusal = loader_message(yaml);
    std::istringstream listed(boost::replace_all_copy(refusal.substr(refusal.find("one of: ") + 8), ",", ""));
    const json& part = schema.at(json::json_pointer(path));
    std::set<std::string> words;
    for (const auto& [key, value] : part.items())
      words.insert(part.is_array() ? value.get<std::string>() : key);
    EXPECT_EQ(words, std::set<std::string>(std::istream_iterator<std::string>(listed), {})) << path;
  }
}

class Completion : public Cli {
 protected:
  /// Types a line with tabs at an interactive shell, and expects them to be completed.
  void expect_completion(std::string_view start, std::string_view set_up) const {
    write("my profile.yaml", "{name: mine, base: h100}");
    write("keys", text("{}\nstreamjam che\tsync-before-signal-f\t --form\tj\t --prof\tmy\t --expect=comp\t > "
                       "result; exit\n",
                       set_up));
    const Exit exit =
        shell(text("HOME=$PWD TERM=xterm timeout 100 script -qec {} /dev/null < keys", shell_word(start)));
    EXPECT_THAT(read("result"), AllOf(HasSubstr(R"("scenario": "sync-before-signal-fixed")"),
                                      HasSubstr(R"("profile": "mine")")))
        << exit.out;
  }
};

TEST_F(Completion, WorksInBash) {
  expect_completion("bash --norc -i", "source <(streamjam completion bash)");
}

TEST_F(Completion, WorksInZsh) {
  if (shell("command -v zsh").status != 0) GTEST_SKIP() << "no zsh";
  expect_completion("zsh -fi", "autoload compinit; compinit -u -D; source <(streamjam completion zsh)");
  expect_completion(
      "zsh -fi",
      "rm result; streamjam completion zsh > _streamjam; fpath+=$PWD; autoload compinit; compinit -u -D");
}

TEST_F(Completion, WorksInFish) {
  if (shell("command -v fish").status != 0) GTEST_SKIP() << "no fish";
  write("mine.yaml", "");
  for (const auto& [typed, word] : {std::pair{"che", "check"},
                                    {"explain legacy-s", "legacy-stream"},
                                    {"check --save", "--save-replay"},
                                    {"run --engine mo", "model"},
                                    {"check mine", "mine.yaml"}}) {
    EXPECT_EQ(shell(text("HOME=$PWD fish -c \"streamjam completion fish | source; complete -C 'streamjam "
                         "{}'\" | cut -f1",
                         typed))
                  .out,
              text("{}\n", word));
  }
}

TEST_F(Cli, GivesExamplesInTheHelpOfEveryCommand) {
  std::istringstream commands(
      shell(R"(streamjam --help | sed -n '/^Subcommands/I,/^$/s/^  \([a-z]\+\) .*/\1/p')").out);
  int seen = 0;
  for (std::string command; commands >> command; ++seen)
    EXPECT_THAT(shell(text("streamjam {} --help | sed -n '/^Example/,$p'", command)).out,
                HasSubstr("streamjam " + command));
  EXPECT_GT(seen, 10);
}

TEST_F(Cli, ColoursOnlyATerminal) {
  const auto on_terminal = [&](std::string_view prefix, std::string_view rest) {
    return shell(text("NO_COLOR= TERM=xterm script -qec '{} streamjam check sync-before-signal {}' /dev/null "
                      "< /dev/null",
                      prefix, rest))
        .out;
  };
  EXPECT_THAT(on_terminal("", "none --junit j.xml"),
              AllOf(HasSubstr("\x1b[1;31mdeadlock\x1b[0m: circular-wait"),
                    HasSubstr("\x1b[1;32mpass\x1b[0m: "), HasSubstr("streamjam: \x1b[1;31merror\x1b[0m: ")));
  for (const auto& plain : {read("j.xml"), on_terminal("NO_COLOR=1", "none"), on_terminal("TERM=dumb", ""),
                            on_terminal("", "| cat"), on_terminal("", "--format json")})
    EXPECT_THAT(plain, AllOf(HasSubstr("circular-wait"), Not(HasSubstr("[0m"))));
}

TEST(Manual, ExplainsEachCauseAsTheProgramDoes) {
  std::ifstream file(STREAMJAM_SOURCE_DIR "/docs/causes.md");
  const std::vector<std::string> words(std::istream_iterator<std::string>(file), {});
  const auto page = boost::replace_all_copy(join(words, " "), "`", "");
  for (const Explanation& entry : explanations()) {
    EXPECT_THAT(page, HasSubstr(text("| [{0}](#{0}) | {1} |", name_of(entry.cause), entry.summary)));
    const auto scenarios = join(scenarios_showing(entry.cause), ", ");
    EXPECT_THAT(page, HasSubstr(text("## {} {} To fix it: - {}{}", name_of(entry.cause), entry.mechanism,
                                     join(entry.fixes, " - "),
                                     scenarios.empty() ? "" : text(" Shown by {}.", scenarios))));
  }
}

}  // namespace
}  // namespace streamjam::testing
