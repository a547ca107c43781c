#include "host/cli/command_flags.hpp"
#include "host/cli/model_flags.hpp"

#include <limits>

#include "common/text/format.hpp"
#include "common/watch/remapping.hpp"

namespace streamjam {
namespace {

constexpr std::uint64_t most_tries = 1'000'000;
constexpr const char* timeout_help =
    "Report a stall after this long with no progress (default: 10s, plus the longest step)";

void add_shared_flags(CLI::App& app, RunCommand& command) {
  RunOptions& options = command.options;
  add_files(app, command);
  add_basic_flags(app, std::string(profile_flag_help), command);
  add_flag_value(app, "--set", "PARAM=VALUE", "Change one of the scenario's params",
                 [&](const Node& node) { options.params.push_back(split_assignment(node)); });
  add_flag_value(app, "--env", "NAME=VALUE", "Set a CUDA tuning variable", [&](const Node& node) {
    const auto [name, value] = split_assignment(node);
    options.variables[name] = checked_variable(name, value);
  });
  add_flag_value(app, "--expect", "VERDICT",
                 "The verdict that counts as a pass, in place of the scenario's 'expect'",
                 [&](const Node& node) { options.expect = Values().choice<Verdict>(node); });
  add_seed(app, "The seed for every random choice", options);
  app.add_flag("--verify-fix", options.verify_fixes,
               "Try again with each proposed fix, and say which worked");
  add_report_files(app, command.files);
  app.add_flag("--pending", command.with_pending,
               "List the call that each thread is in, and each stream's unfinished work");
}

}  // namespace

void add_run_flags(CLI::App& app, RunCommand& command) {
  RunOptions& options = command.options;
  add_shared_flags(app, command);
  add_flag_value(app, "--engine", "auto|cuda|model",
                 "Run on the GPU or on a model of CUDA (default: auto, which uses the GPU if there is one). "
                 "A program is put on the model only if you ask for that",
                 [&](const Node& node) {
                   options.engine = from_name<Engine>(node.scalar);
                   if (!options.engine && node.scalar != "auto")
                     node.refuse(unknown("engine", node.scalar, {"auto", "cuda", "model"}));
                 });
  app.add_option("--kernels", command.kernels, std::string(kernels_flag_help))->type_name("FILE");
  add_device(app, options);
  app.add_option("--replay", command.replay, "Run in the order that --save-replay saved in this file")
      ->type_name("FILE");
  app.add_option("--save-replay", command.save_replay,
                 "Save the holds that make the program hang, for --replay")
      ->type_name("FILE");
  app.add_option("--report", command.report, "Write a program's report here, and not to standard output")
      ->type_name("FILE");
  add_flag_value(app, "--suppressions", "FILE",
                 "Leave out the program's hangs and warnings that this file lists",
                 [&](const Node& node) { command.suppressions.push_back(node.scalar); });
  add_flag_value(
      app, "--tries", "N",
      "Run a program until it hangs, at most N times (default: 20). Run a scenario N times, each with "
      "the next seed, and report how many hung",
      [&](const Node& node) {
        options.tries = Values().count(node, most_tries);
        command.has_tries = true;
      });
  add_shard(app, "scenarios and tries", command.shard);
  add_flag_value(app, "--jitter", "TIME",
                 "Pause for a random time up to this before each step. A program gets such pauses in place "
                 "of aimed holds",
                 [&](const Node& node) {
                   options.pool.jitter = Values().time(node);
                   command.has_jitter = true;
                 });
  add_timeout(app, timeout_help, options);
  add_flag_value(app, "--deadline", "TIME",
                 "Report a stall once a try has run this long, even if it is making progress",
                 [&](const Node& node) { options.watchdog.deadline = positive_time(node); });
  app.add_flag("--pin", options.pool.pin, "Pin each worker thread to a CPU");
  add_examples(app,
               {"streamjam run --save-replay hang.replay -- ./app --its-own-flag",
                "streamjam run --replay hang.replay -- ./app --its-own-flag",
                "streamjam run --engine model --kernels kernels.yaml -- ./test",
                "streamjam run forum-race --verify-fix", "streamjam run my.yaml --tries 20 --jitter 100us",
                "streamjam run my.yaml --tries 1000 --jitter 100us --shard 3/8 --junit part-3.xml",
                "streamjam run --replay hang.replay"},
               "0 as expected, 1 not as expected, 2 bad usage or input, 3 cannot run here, 4 not decided, as "
               "when a replay diverged.");
}

void add_check_flags(CLI::App& app, RunCommand& command) {
  ExploreOptions& options = command.options.explore.emplace();
  add_shared_flags(app, command);
  app.add_option("--save-replay", command.save_replay,
                 "Save the schedule that hangs or fails, for 'run --replay'")
      ->type_name("FILE");
  auto* shrink = app.add_flag("--shrink", command.options.shrinks,
                              "Find the smallest scenario that hangs or fails for the same cause");
  app.add_option("-o,--output", command.output, "Save the scenario that --shrink finds in this file")
      ->type_name("FILE")
      ->needs(shrink);
  add_flag_value(
      app, "--budget", "TIME|SIZE",
      "Limit the time or the memory of each search; give it twice for both (default: 10s and 1GiB)",
      [&](const Node& node) {
        if (node.scalar.ends_with('B') || node.scalar.ends_with('b')) {
          options.memory_budget = Values().size(node, 1, std::numeric_limits<std::uint64_t>::max());
        } else {
          options.time_budget = positive_time(node);
          options.aim = ExploreOptions::Aim::full_explanation;
        }
      });
  add_jobs(app, "Search up to this many scenarios at once, and at most one for each CPU", command.jobs);
  add_shard(app, "scenarios", command.shard);
  add_examples(app,
               {"streamjam check forum-race --verify-fix",
                "streamjam check my.yaml --save-replay hang.replay --shrink -o small.yaml",
                "streamjam check my.yaml --profile portable",
                "streamjam check tests/scenarios --budget 60s --budget 4GiB --jobs 4 --junit report.xml"},
               "0 as expected, 1 not as expected, 2 bad usage or input, 4 inconclusive.");
}

void add_bench_flags(CLI::App& app, BenchCommand& command) {
  auto& axes = command.sweep.axes;
  app.add_option("FILE", command.file,
                 "A scenario to measure as it is written. With --mapping, its one thread's steps are the "
                 "chain. Or, after --, a program and its arguments")
      ->type_name("");
  for (const auto& [name, help] : std::vector<std::pair<std::string, std::string>>{
           {"mapping", "How threads use streams: " + join(every_mapping().values, ", ") +
                           ". For a program: " + join(enum_names<watched::Remapping::Kind>, ", ") +
                           " (default: all)"},
           {"threads", "Host threads (default: 1,4,16)"},
           {"streams", "Chains that each thread issues before it syncs (default: 1)"},
           {"order", "The order of a thread's launches: by-stream (default) or first-kernels-first"},
           {"priority", "Stream priorities: same (default) or first-high"},
           {"pool", "Streams in the pool mapping (default: 4, or 2,4,8 for a program)"},
           {"submitters", "Threads that launch in the funnel mapping (default: 4)"},
           {"chain", "Kernels in a chain, which is a series of launches in one stream (default: 100)"},
           {"takes", "How long each kernel runs (default: 0)"},
           {"grid", "Blocks in each kernel (default: 1)"},
           {"block", "Threads in each block (default: 32)"},
           {"shared", "Shared memory for each block (default: 0)"},
           {"copy-in", "Bytes copied to the GPU before a chain (default: 0)"},
           {"copy-out", "Bytes copied to the host after a chain (default: 0)"}}) {
    add_flag_value(app, "--" + name, "LIST", help, [&axes, axis = name](const Node& node) {
      axes.push_back(axis_of(axis, node.scalar));
    })->group("Axes");
  }
  const auto add_axis = [&](const Node& node) {
    const auto [name, values] = split_assignment(node);
    if (node.key == "--env" && !is_variable(name))
      node.refuse(unknown("CUDA tuning variable", name, tuning_variables()));
    axes.push_back(axis_of(name, values));
  };
  add_flag_value(app, "--set", "NAME=LIST",
                 "Measure each of these values of a scenario's param, or of an axis above", add_axis)
      ->group("Axes");
  add_flag_value(app, "--env", "NAME=LIST", "Measure each of these values of a CUDA tuning variable",
                 add_axis)
      ->group("Axes");
  add_flag_value(app, "--row-time", "TIME",
                 "The longest time to spend sampling one row of results (default: 400ms)",
                 [&](const Node& node) {
                   command.sweep.time_per_row = positive_time(node);
                   command.has_row_time = true;
                 });
  add_flag_value(app, "--repeats", "N", "How many times a program is timed under each mapping (default: 5)",
                 [&](const Node& node) { command.repeats = Values().integer(node, 2, 1000); });
  add_flag_value(app, "--duration", "TIME",
                 "End each run of a program this long after it starts CUDA, as a server needs",
                 [&](const Node& node) { command.duration = positive_time(node); });
  app.add_option("--report", command.report, "Write the report here, and not to standard output")
      ->type_name("FILE");
  app.add_option("--compare", command.compare,
                 "Compare each row with an earlier result, saved from --format json")
      ->type_name("FILE");
  app.add_flag("--pin", command.run.options.pool.pin, "Pin each worker thread to a CPU");
  add_device(app, command.run.options);
  add_timeout(app, timeout_help, command.run.options);
  add_report_files(app, command.run.files);
  add_basic_flags(app, std::string(profile_flag_help), command.run);
  add_examples(app,
               {"streamjam bench -- ./app --its-own-flag", "streamjam bench --html bench.html",
                "streamjam bench --threads 1,2,4,8 --chain 6 --takes 20us --mapping per-thread,graph",
                "streamjam bench eight-or-32-streams --set connections=8,32"},
               "0 done, 1 a row failed or is slower, 2 bad usage or input, 3 no GPU.");
}

void add_probe_flags(CLI::App& app, ProbeCommand& command) {
  app.add_option("-o,--output", command.run.output,
                 "Where to write the profile (default: the GPU's name, with .yaml)")
      ->type_name("FILE");
  app.add_option("--save-experiments", command.save_experiments,
                 "Keep each experiment's scenario in this folder")
      ->type_name("FOLDER");
  add_device(app, command.run.options);
  add_timeout(app, "A call counts as blocked after this long (default: 200ms)", command.run.options);
  add_basic_flags(app, "Compare the measurements with this profile", command.run);
  add_examples(app, {"streamjam probe -o mine.yaml && streamjam check my.yaml --profile mine.yaml"});
}

void add_validate_flags(CLI::App& app, ValidateCommand& command) {
  RunOptions& options = command.run.options;
  add_files(app, command.run);
  add_flag_value(app, "--count", "N", "With no FILE, generate this many scenarios (default: 300)",
                 [&](const Node& node) { command.count = Values().count(node, most_tries); });
  app.add_flag_callback(
      "--services", [&] { command.family = Family::services; },
      "Generate services: pools of workers with queues, callbacks and buffers");
  add_seed(app, "The seed of the first generated scenario; each later one has the next seed", options);
  add_jobs(app, "Compare this many scenarios at once", command.run.jobs);
  add_shard(app, "scenarios", command.run.shard);
  app.add_flag("--shrink", options.shrinks, "Spend up to 30 s making each scenario that disagrees smaller");
  app.add_option("-o,--output", command.run.output,
                 "Save in this folder each scenario on which the model and the run do not fully agree")
      ->type_name("FOLDER");
  add_flag_value(app, "--engine", "cuda|model",
                 "Where to run the scenarios; model only tests streamjam against itself (default: cuda)",
                 [&](const Node& node) { options.engine = Values().choice<Engine>(node); });
  add_device(app, options);
  add_timeout(app, "Report a stall after this long with no progress (default: 2s)", options);
  add_basic_flags(app, "The profile to test", command.run);
  add_examples(app,
               {"streamjam validate --profile mine.yaml --count 100 --jobs 4",
                "streamjam validate --count 10000 --shard 3/8"},
               "0 they agree, 1 they do not, 2 bad usage or input, 3 cannot run here, 4 some scenarios were "
               "too large to search.");
}

}  // namespace streamjam
