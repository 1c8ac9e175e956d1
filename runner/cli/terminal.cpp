#include "terminal.hpp"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>

namespace stemcrown {
namespace {

volatile std::sig_atomic_t interrupted = 0;

// The first signal asks for an orderly stop; a second one kills.
extern "C" void interrupt(int number) {
  interrupted = 1;
  std::signal(number, SIG_DFL);
}

std::string duration_text(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

std::string progress_text(const Progress& progress) {
  std::string text = duration_text(progress.seconds) + ": " +
                     (progress.warming_up ? fmt::format("warm-up, round {}", progress.rounds)
                                          : fmt::format("{} samples a chain", progress.samples));
  if (progress.seconds_left)
    text += fmt::format(", about {} left", duration_text(*progress.seconds_left));
  if (!progress.worst_column.empty()) {
    text += fmt::format(", R-hat {:.3f}, worst ESS {:.0f} at {}", progress.worst_rhat,
                        progress.worst_ess, progress.worst_column);
  }
  if (!progress.warming_up && !progress.waiting_for.empty())
    text += ", waiting for " + progress.waiting_for;
  return text;
}

}  // namespace

Terminal::Terminal(Volume volume)
    : log_(spdlog::stderr_color_st("stemcrown")),
      quiet_(volume != Volume::kAll),
      interactive_(isatty(STDERR_FILENO) != 0) {
  log_->set_pattern("%^%l%$: %v");
  log_->set_level(volume == Volume::kErrors ? spdlog::level::err
                  : quiet_                  ? spdlog::level::warn
                                            : spdlog::level::info);
}

Terminal::~Terminal() { clear_line(); }

void Terminal::clear_line() {
  if (std::exchange(line_shown_, false)) std::fputs("\r\033[K", stderr);
}

void Terminal::note(const std::string& text) {
  clear_line();
  log_->info("{}", text);
}

void Terminal::warn(const std::string& text) {
  clear_line();
  log_->warn("{}", text);
}

void Terminal::error(const std::string& text) {
  clear_line();
  log_->error("{}", text);
}

double Terminal::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Terminal::progress(const Progress& progress) {
  if (wants_progress()) show_progress(progress_text(progress));
}

void Terminal::count(const std::string& what, std::int64_t done, std::int64_t all) {
  if (std::exchange(counted_, what) != what || done < first_count_) {
    count_start_ = seconds();
    first_count_ = done;
  }
  if (!wants_progress()) return;
  std::string text = fmt::format("{}: {} of {} {}", duration_text(seconds()), done, all, what);
  if (done > first_count_) {
    const double pace = (seconds() - count_start_) / static_cast<double>(done - first_count_);
    text += fmt::format(", about {} left", duration_text(pace * static_cast<double>(all - done)));
  }
  show_progress(text);
}

bool Terminal::wants_progress() {
  // A log file gains a line ever less often, so that a long job leaves a short log.
  const double pause = interactive_ ? 0.2 : last_shown_ == 0 ? 2 : std::max(5.0, last_shown_ / 10);
  if (quiet_ || seconds() < last_shown_ + pause) return false;
  last_shown_ = seconds();
  return true;
}

void Terminal::show_progress(const std::string& text) {
  if (!interactive_) {
    note(text);
    return;
  }
  winsize size{};
  const int width =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
  fmt::print(stderr, "\r\033[K{:.{}}", text, width - 1);
  line_shown_ = true;
}

bool Terminal::cancelled() {
  // Signals are caught only once someone listens: until then they stop the program at once.
  if (!std::exchange(listening_, true)) {
    std::signal(SIGINT, interrupt);
    std::signal(SIGTERM, interrupt);
  }
  return interrupted != 0;
}

}  // namespace stemcrown
