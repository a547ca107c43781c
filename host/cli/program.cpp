#include "host/cli/program.hpp"

#include <sstream>

#include "common/text/format.hpp"
#include "device/cuda/cuda_driver.hpp"
#include "host/cli/command_flags.hpp"
#include "host/cli/completion.hpp"
#include "host/cli/file_kinds.hpp"
#include "host/cli/watch_flags.hpp"
#include "host/report/scenario_schema.hpp"
#include "host/validate/generator.hpp"

namespace streamjam {
namespace {

/// A command that only prints what is built in.
struct LookUp {
  std::string name;
  Format format = Format::text;
};

void add_generate_flags(CLI::App& app, ValidateCommand& command) {
  add_seed(app, "The seed that selects the scenario", command.run.options);
  app.add_flag_callback(
      "--services", [&] { command.family = Family::services; },
      "Print a service: pools of workers with queues, callbacks and buffers");
  add_examples(app, {"streamjam generate --seed 17 > generated.yaml"});
}

void add_list_flags(CLI::App& app, LookUp& command) {
  add_format(app, command.format);
  add_examples(app, {"streamjam list", "streamjam list --format json"});
}

void add_show_flags(CLI::App& app, LookUp& command) {
  app.add_option("NAME", command.name, "A name from 'list'")->required()->type_name("");
  add_examples(app, {"streamjam show forum-race > my.yaml"});
}

void add_explain_flags(CLI::App& app, LookUp& command) {
  app.add_option("CAUSE", command.name, "Leave it out to list the causes")->type_name("");
  add_format(app, command.format);
  add_examples(app, {"streamjam explain", "streamjam explain legacy-stream"});
}

void add_schema_flags(CLI::App& app, LookUp& /*command*/) {
  add_examples(app, {"streamjam schema > scenario.schema.json"});
}

void add_completion_flags(CLI::App& app, LookUp& command) {
  app.add_option("SHELL", command.name, "One of: " + join(enum_names<Shell>, ", "))
      ->required()
      ->type_name("");
  add_examples(app, {"source <(streamjam completion bash)", "source <(streamjam completion zsh)",
                     "streamjam completion fish | source"});
}

int printed(const std::string& output) {
  print(output);
  return exit_status::as_expected;
}

Usage usage_of(const CLI::App& app) {
  Usage usage{.name = app.get_name(), .description = app.get_description()};
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group().empty()) continue;
    if (option->get_positional()) {
      usage.operand = option->get_single_name();
      continue;
    }
    Usage::Flag flag{.value = option->get_items_expected_max() > 0 ? option->get_type_name() : "",
                     .description = option->get_description()};
    for (const auto& name : option->get_lnames()) flag.names.push_back("--" + name);
    for (const auto& name : option->get_snames()) flag.names.push_back("-" + name);
    usage.flags.push_back(std::move(flag));
  }
  for (const CLI::App* command : app.get_subcommands({})) usage.commands.push_back(usage_of(*command));
  return usage;
}

class Program {
 public:
  Program() : app_("Reproduces multi-thread CUDA hangs, and names their cause.", "streamjam") {
    app_.set_version_flag("--version", text("streamjam {} ({})", STREAMJAM_VERSION, built_engines()));
    app_.require_subcommand(1);
    add("run", "Make your own program hang if it can, or run scenarios, and diagnose any hang", add_run_flags,
        run_scenarios);
    add("check", "Search every schedule of a scenario for a hang, on a model of CUDA (needs no GPU)",
        add_check_flags, run_scenarios);
    add("bench", "Measure ways to map threads to streams, and say what limits each", add_bench_flags,
        bench_mappings);
    add("watch", "Run your own CUDA program, unmodified, and diagnose any hang", add_watch_flags,
        [this](const WatchCommand& command) { return watch_command(command, watched_command_); });
    add("probe", "Measure this GPU and driver, and write a profile", add_probe_flags, probe_gpu);
    add("validate", "Compare the model's verdicts with real runs on this GPU", add_validate_flags,
        validate_model);
    add("generate", "Print one of the scenarios that 'validate' generates", add_generate_flags,
        [](const ValidateCommand& command) {
          return printed(generate_scenario(command.run.options.pool.seed, command.family));
        });
    add("list", "List the built-in scenarios", add_list_flags,
        [](const LookUp& command) { return list_catalogue(command.format); });
    add("show", "Print a built-in scenario, as a start for your own", add_show_flags,
        [](const LookUp& command) { return show_scenario(command.name); });
    add("explain", "Explain a cause of hangs, and how to fix it", add_explain_flags,
        [](const LookUp& command) { return explain_cause(command.name, command.format); });
    add("schema", "Print a JSON Schema of scenario files, for editors", add_schema_flags,
        [](const LookUp& /*command*/) { return printed(scenario_schema()); });
    add("completion", "Print a script that lets a shell complete these commands", add_completion_flags,
        [this](const LookUp& command) { return printed(completion_script(command.name, usage_of(app_))); });
    // Last, or the commands would inherit it.
    add_examples(
        app_, {"streamjam run -- ./app", "streamjam watch -- ./app", "streamjam run forum-race",
               "streamjam show forum-race > my.yaml", "streamjam check my.yaml", "streamjam check --help"});
  }

  int run(int count, char** arguments) {
    const std::string first = count > 1 ? arguments[1] : "";
    if (first.empty()) {
      std::cerr << app_.help();
      return exit_status::bad_input;
    }
    if (!first.starts_with('-') && !actions_.contains(first))
      throw InputError(unknown("command", first, keys_of(actions_)));
    // The parser would take brackets and commas in the program's arguments for lists.
    char** const end = arguments + count;
    if (char** const dashes = std::find(arguments, end, std::string_view("--"));
        dashes != end && programs_.contains(first) &&
        (first == "watch" || (dashes + 1 != end && names_a_command(dashes[1])))) {
      programs_.at(first)->assign(dashes + 1, end);
      count = static_cast<int>(dashes - arguments);
    }
    try {
      app_.parse(count, arguments);
    } catch (const CLI::Success& request) {
      std::ostringstream output;
      app_.exit(request, output);
      return printed(output.str());
    } catch (const CLI::ParseError& error) {
      empty_reports_of(first);
      throw InputError(text("{}; see --help", error.what()));
    } catch (const InputError&) {
      empty_reports_of(first);
      throw;
    }
    return actions_.at(app_.get_subcommands().front()->get_name())();
  }

 private:
  /// Parsing fills in a Command through its flags, and `act` takes that and returns the exit status.
  template <typename Command, typename Act>
  void add(const std::string& name, const std::string& description, void (*add_flags)(CLI::App&, Command&),
           Act act) {
    const auto command = std::make_shared<Command>();
    add_flags(*app_.add_subcommand(name, description), *command);
    actions_[name] = [command, act] { return act(*command); };
    if constexpr (requires { command->program; }) programs_[name] = &command->program;
    if constexpr (std::is_same_v<Command, WatchCommand>) {
      programs_[name] = &watched_command_;
      report_emptiers_[name] = [this, command] { empty_reports(*command, watched_command_); };
    } else if constexpr (requires { empty_reports(*command); }) {
      report_emptiers_[name] = [command] { empty_reports(*command); };
    }
  }

  /// After a usage error, no earlier report may be left where the command line asked for a new one.
  void empty_reports_of(const std::string& name) {
    if (!report_emptiers_.contains(name)) return;
    // The parser stopped at the first bad value, perhaps before it had stored the paths.
    for (CLI::Option* option : app_.get_subcommand(name)->get_options()) {
      try {
        if (option->count() > 0 && !option->get_callback_run()) option->run_callback();
      } catch (const std::runtime_error&) {
        continue;
      }
    }
    refusal_of(report_emptiers_.at(name));
  }

  std::map<std::string, std::function<int()>> actions_;
  std::map<std::string, std::function<void()>> report_emptiers_;
  /// For each command that takes a program: where the words after `--` go.
  std::map<std::string, std::vector<std::string>*> programs_;
  std::vector<std::string> watched_command_;
  CLI::App app_;
};

}  // namespace

int run_program(int count, char** arguments) {
  return Program().run(count, arguments);
}

}  // namespace streamjam
