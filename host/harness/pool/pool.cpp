#include "host/harness/pool/pool.hpp"

#include <pthread.h>
#include <sched.h>

#include <boost/thread/thread.hpp>
#include <latch>
#include <thread>

#include "common/output/log.hpp"
#include "common/text/format.hpp"
#include "common/text/system_error_text.hpp"
#include "host/harness/pool/actor.hpp"

namespace streamjam {
namespace {

void name_this_thread(const std::string& name) {
  constexpr std::size_t longest_pthread_name = 15;
  pthread_setname_np(pthread_self(), name.substr(0, longest_pthread_name).c_str());
}

void pin_this_thread(Index thread) {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
    throw std::system_error(errno, std::generic_category(), "--pin");
  std::vector<int> allowed;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &cpus)) allowed.push_back(cpu);
  }
  CPU_ZERO(&cpus);
  CPU_SET(allowed[thread % allowed.size()], &cpus);
  if (sched_setaffinity(0, sizeof cpus, &cpus) != 0)
    throw std::system_error(errno, std::generic_category(), "--pin");
}

/// Runs `action`. If it throws, the run fails with that error.
void guarded(const Journal& journal, const std::function<void()>& action) {
  try {
    action();
  } catch (const DriverError& error) {
    journal.fail(no_index, error.name, error.what());
  } catch (const boost::thread_resource_error& error) {
    journal.fail(no_index, "system", with_limit_hint({error.code().value(), std::generic_category()}));
  } catch (const std::system_error& error) {
    journal.fail(no_index, "system", with_limit_hint(error));
  } catch (const std::exception& error) {
    journal.fail(no_index, "system", error.what());
  }
}

class Pool {
 public:
  Pool(const Journal& journal, const DriverFactory& make_driver, const PoolOptions& options)
      : journal_(journal),
        plan_(journal.plan()),
        pin_(options.pin),
        stage_(journal),
        ready_(std::ssize(plan_.threads)),
        ended_(std::ssize(plan_.threads)) {
    for (Index actor = 0; actor < plan_.actors; ++actor) actors_.emplace_back(stage_, actor, options);
    driver_ = make_driver([this](const Op& callback) { run_callback(callback); });
    stage_.driver = driver_.get();
  }

  void run() {
    boost::thread_group workers;
    guarded(journal_, [&] {
      for (Index thread = 0; thread < plan_.threads.size(); ++thread) {
        workers.create_thread([this, thread] { work(thread); });
      }
      ready_.wait();
      if (has_failed()) return;
      log::info(text("starting {} threads", plan_.threads.size()));
      store(journal_.run->is_ready, true);
      while (load(journal_.run->is_held) && !journal_.is_released())
        std::this_thread::sleep_for(std::chrono::microseconds(20));
      store(journal_.run->started, stamp_now());
      auto setting_up = Phase::setting_up;
      std::atomic_ref(journal_.run->phase).compare_exchange_strong(setting_up, Phase::running);
      start_.count_down();
      ended_.wait();
      driver_->drain();
      record_completion();
    });
    if (!start_.try_wait()) start_.count_down();
    may_exit_.count_down();
    workers.join_all();
  }

 private:
  void work(Index thread) {
    guarded(journal_, [&] {
      name_this_thread(plan_.threads[thread].name);
      if (pin_) pin_this_thread(thread);
      driver_->attach(thread);
      actors_[thread].warm_up(plan_.threads[thread].routine);
    });
    ready_.count_down();
    start_.wait();
    if (!has_failed() && actors_[thread].perform(plan_.threads[thread].routine))
      store(journal_.actors[thread].ended, 1);
    ended_.count_down();
    // CUDA does not say what becomes of a per-thread stream's work when its thread exits.
    may_exit_.wait();
  }

  void run_callback(const Op& callback) {
    LaneProgress& progress = journal_.progress[callback.lane];
    const std::uint32_t callbacks_before = std::atomic_ref(progress.callbacks_started)++;
    actors_[plan_.lanes[callback.lane].callback_actor].perform_callback(callback, callbacks_before);
    ++std::atomic_ref(progress.callbacks_finished);
  }

  [[nodiscard]] bool has_failed() const { return load(journal_.run->failure_claimed) != 0; }

  void record_completion() const {
    const Stamp ended = stamp_now();
    if (journal_.is_released() || has_failed()) return;
    for (Index index = 0; index < plan_.lanes.size(); ++index) {
      const Plan::Lane& lane = plan_.lanes[index];
      const auto finished = load(journal_.progress[index].finished);
      if (finished == static_cast<std::uint32_t>(lane.kernels)) continue;
      journal_.fail(
          no_index, "lost-launch",
          text("thread {} launched {} kernels in stream {}, and {} ran", plan_.threads[lane.thread].name,
               lane.kernels, plan_.streams[lane.stream].name, finished));
      return;
    }
    store(journal_.run->ended, ended);
    store(journal_.run->phase, Phase::completed);
  }

  const Journal& journal_;
  const Plan& plan_;
  bool pin_;
  Stage stage_;
  std::vector<Actor> actors_;
  /// Declared after the actors so that it is destroyed first: its callbacks use them.
  std::unique_ptr<Driver> driver_;
  std::latch ready_;
  std::latch start_{1};
  std::latch ended_;
  std::latch may_exit_{1};
};

}  // namespace

void run_pool(const Journal& journal, const DriverFactory& make_driver, const PoolOptions& options) {
  guarded(journal, [&] { Pool(journal, make_driver, options).run(); });
}

}  // namespace streamjam
