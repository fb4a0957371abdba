#include "cli/watch.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <string>

namespace qstride::cli {
namespace {

using namespace std::chrono_literals;

constexpr int kProgressWidth = 40;

std::atomic<bool> watching = false;
std::atomic<int> pending_status = 0;

void on_signal(int number) {
  const int status = 128 + number;
  if (!watching || pending_status.exchange(status) != 0) _exit(status);
}

}  // namespace

void handle_signals() {
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, on_signal);
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
}

Watch::Watch()
    : terminal_(isatty(STDERR_FILENO) != 0), next_draw_(std::chrono::steady_clock::now() + 500ms) {
  watching = true;
}

Watch::~Watch() {
  watching = false;
  if (drawn_) std::fputs("\r\x1b[K", stderr);
}

Progress Watch::progress() {
  return [this](double share) {
    check();
    if (terminal_) draw(share);
  };
}

void Watch::check() {
  if (const int status = pending_status) throw Interrupted(status);
}

void Watch::draw(double share) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + 100ms;
  drawn_ = true;
  share = std::clamp(share, 0.0, 1.0);
  const std::string bar(static_cast<std::size_t>(share * kProgressWidth), '#');
  std::fprintf(stderr, "\r[%-*s] %3.0f%%", kProgressWidth, bar.c_str(), 100 * share);
}

}  // namespace qstride::cli
