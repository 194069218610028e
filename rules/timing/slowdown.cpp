#include "rules/timing/slowdown.h"

#include <algorithm>
#include <cmath>

#include "rules/numbers/levels.h"
#include "rules/timing/statistics.h"

namespace regressbot::rules {
namespace {

double median_seconds(std::span<const Sample> samples) {
  std::vector<double> seconds(samples.size());
  std::ranges::transform(samples, seconds.begin(), &Sample::seconds);
  return median_of(seconds);
}

// A test that only fell behind its neighbours, as one that sleeps does on new machines, costs nobody any time.
bool shows_on_the_clock(std::span<const Sample> series, size_t start, double min_ratio) {
  std::vector<double> values(series.size());
  std::ranges::transform(series, values.begin(), &Sample::value);
  const std::span<const double> after = std::span(values).subspan(start);
  return quantile_of(after, on_the_clock_quantile) - median_of(std::span(values).first(start)) >=
         std::log(min_ratio) / 2;
}

// Whether the rise came at once. A creep that goes on while its alert is open is not told again.
bool is_sudden(std::span<const double> values, const Shift& shift) {
  const std::span<const double> before = values.first(shift.start);
  const std::span<const double> after = values.subspan(shift.start);
  const double jump = median_of(after.first(std::max(after.size() / 2, std::min(after.size(), least_baseline)))) -
                      median_of(before.last(std::max(before.size() / 4, std::min(before.size(), least_baseline))));
  return jump >= sudden_share * shift.size;
}

// A fix may leave a test quicker than it ever was, which fits neither level and must count as the lower.
std::vector<double> no_lower_than(double floor, std::vector<double> values) {
  std::ranges::replace_if(values, [&](double value) { return value < floor; }, floor);
  return values;
}

}  // namespace

SlowdownSearch::SlowdownSearch(const RuleContext& context, TestId id, const config::RuleSettings::Slower& settings)
    : context_(context),
      id_(id),
      settings_(settings),
      min_delta_(settings.min_delta_for(is_benchmark(context, id))),
      open_(context.open_alerts.open_finding(Kind::slower, id)),
      within_{0, context.history.timeline().size()} {
  if (open_ != nullptr) {
    within_.first = position_of(context.history, *open_->first_run);
  }
  if (const std::optional<Finding> accepted = context.last_accepted(Kind::slower, id)) {
    // What was accepted is the level at that moment, which after a creep is not the level at its start.
    const size_t end = position_of(context.history, *accepted->resolved_run) + 1;
    accepted_from_ = std::max(position_of(context.history, *accepted->first_run), end - std::min(end, least_baseline));
    within_.first = std::max(within_.first, accepted_from_);
  }
  if (const auto last = context.history.last_resolved(Kind::slower, id);
      last && last->resolution == Resolution::recovered) {
    // The slow stretch is no part of the baseline, or a relapse would look like old noise.
    const size_t end = position_of(context.history, *last->resolved_run) + 1;
    except_ = {position_of(context.history, *last->first_run), end - std::min<size_t>(end, settings.recover)};
  }
}

Series SlowdownSearch::load(size_t most) const {
  Series series = load_series(context_, id_, most, within_, except_);
  drop_before_moved_cost(series, min_delta_);
  return series;
}

double SlowdownSearch::rounding_in(const Series& series) const {
  return is_group(context_, id_) ? 0 : rounding_noise(series, series.back().seconds);
}

Slowdown SlowdownSearch::measure(Slowdown::Shape shape, Series series, const Shift& shift) const {
  const double ratio = std::exp(shift.size);
  double before = median_seconds(std::span(series).first(shift.start));
  double after = before * ratio;
  if (is_group(context_, id_)) {
    // Its members come and go, so only its present total means anything.
    after = median_seconds(std::span(series).last(std::min(series.size() - shift.start, least_baseline)));
    before = after / ratio;
  } else if (shape == Slowdown::Shape::one_run || std::exp(shift.level) > level_of_a_floor * before) {
    after = median_seconds(std::span(series).subspan(shift.start));  // it used to be too quick to measure
  }
  const bool is_real = shows_on_the_clock(series, shift.start, settings_.min_ratio);
  constexpr double slack = 1 - 1e-6;  // a rise of exactly a floor passes it
  return {.shape = shape,
          .series = std::move(series),
          .shift = shift,
          .before_seconds = before,
          .after_seconds = after,
          .is_large = is_real && shift.sure_size >= slack * std::log(settings_.min_ratio) &&
                      after - before >= slack * min_delta_ && after > before,
          .is_certain = shift.evidence >= settings_.evidence};
}

std::optional<Slowdown> SlowdownSearch::find(Peers& peers) const {
  if (context_.is_one_off) {
    return find_in_one_run();
  }
  return context_.pinned && open_ == nullptr && within_.first == 0 && pinned_sample() ? find_against_pinned()
                                                                                      : find_step(peers);
}

std::optional<Slowdown> SlowdownSearch::find_step(Peers& peers) const {
  Series series = load(step_window);
  if (series.size() < least_before_step + settings_.confirm) {
    return std::nullopt;
  }
  std::vector<double> values = PaceFit(std::span(series).first(series.size() - settings_.confirm)).adjust(series);
  const std::optional<size_t> start = likeliest_step(values, settings_.confirm);
  if (!start) {
    return std::nullopt;
  }
  const double rounding = rounding_in(series);
  values = PaceFit(std::span(series).first(*start)).adjust(series);
  Shift shift = weigh_step(values, *start, rounding);
  const double least_size = std::log(settings_.min_ratio);
  const bool is_in_doubt = shift.size > least_size * least_size_for_peers &&
                           shift.evidence >= least_evidence_for_peers &&
                           (shift.evidence < settings_.evidence || shift.sure_size < least_size);
  if (const auto adjusted =
          is_in_doubt && !is_group(context_, id_) ? peers.adjust(id_, series, *start) : std::nullopt) {
    Shift among_peers = weigh_step(*adjusted, likeliest_step(*adjusted, settings_.confirm).value_or(*start), rounding);
    among_peers.level = shift.level;
    shift = among_peers;
  }
  if (open_ != nullptr && !is_sudden(values, shift)) {
    return std::nullopt;
  }
  return measure(Slowdown::Shape::step, std::move(series), shift);
}

std::optional<Slowdown> SlowdownSearch::find_creep() const {
  if (open_ != nullptr || context_.pinned || context_.is_one_off) {
    return std::nullopt;
  }
  Series series = load(creep_window);
  if (series.size() < least_baseline) {
    return std::nullopt;
  }
  const std::optional<Shift> shift = rules::find_creep(PaceFit(series).adjust(series), rounding_in(series));
  return shift ? std::optional(measure(Slowdown::Shape::creep, std::move(series), *shift)) : std::nullopt;
}

std::optional<Sample> SlowdownSearch::pinned_sample() const {
  const size_t position = position_of(context_.history, *context_.pinned);
  const Series one = load_series(context_, id_, 1, {position, position + 1});
  if (one.empty() && is_group(context_, id_) && position == 0) {
    return Sample{};  // paces are measured from the first run
  }
  return one.empty() ? std::nullopt : std::optional(one.front());
}

std::optional<Slowdown> SlowdownSearch::find_against_pinned() const {
  const Sample pinned = *pinned_sample();
  Series series = load_series(context_, id_, step_window, {pinned.position + 1, within_.end});
  series.insert(series.begin(), pinned);
  drop_before_moved_cost(series, min_delta_);
  const std::vector<double> values = PaceFit(std::span(series).first(1)).adjust(series);
  const double level = values.front();
  size_t start = values.size();
  while (start > 1 && values[start - 1] > level + std::max(std::log(settings_.min_ratio), values.back() - level) / 2) {
    --start;
  }
  if (values.size() - start < static_cast<size_t>(settings_.confirm)) {
    return std::nullopt;
  }
  const double size = median_of(std::span(values).last(std::min(values.size() - start, 2 * least_baseline))) - level;
  const double noise = std::max(jitter_of(std::span(values).subspan(1)), rounding_in(series));
  Slowdown found = measure(Slowdown::Shape::from_pinned, std::move(series),
                           {.start = start, .level = level, .noise = noise, .size = size, .sure_size = size});
  found.is_certain = size >= clear_of_pinned * noise;
  if (!is_group(context_, id_)) {
    found.before_seconds = found.series.front().seconds;
    found.after_seconds = std::exp(level + size);
  }
  return found;
}

std::optional<Slowdown> SlowdownSearch::find_in_one_run() const {
  Series series = load(step_window);
  if (const std::optional<Sample> pinned = context_.pinned && !series.empty() ? pinned_sample() : std::nullopt) {
    series = {*pinned, series.back()};
  }
  if (series.size() < 2 || series.back().position + 1 != within_.end) {
    return std::nullopt;
  }
  const size_t start = series.size() - 1;
  // With too little history to know the noise or trust the pace, the floors alone decide.
  const bool knows_noise = start >= least_baseline;
  if (!knows_noise) {
    for (Sample& sample : series) {
      sample.pace = 0;
    }
  }
  const std::vector<double> values = PaceFit(std::span(series).first(start)).adjust(series);
  const std::span<const double> baseline = std::span(values).first(start);
  const Noise noise(baseline, rounding_in(series));
  const double size = values.back() - noise.level();
  Slowdown found = measure(Slowdown::Shape::one_run, std::move(series),
                           {.start = start,
                            .level = noise.level(),
                            .noise = knows_noise ? noise.spread() : 0,
                            .size = size,
                            .sure_size = size});
  found.is_certain = !knows_noise || (size >= clear_of_noise * noise.spread() &&
                                      values.back() > quantile_of(baseline, tail_quantile) + noise.spread());
  return found;
}

// The samples before that position, back to the step before if there was one.
Series SlowdownSearch::level_before(size_t position) const {
  Series series =
      load_series(context_, id_, recovery_window, {accepted_from_ < position ? accepted_from_ : 0, position}, except_);
  drop_before_moved_cost(series, min_delta_);
  const std::vector<double> values = series.empty() ? std::vector<double>() : PaceFit(series).adjust(series);
  if (const std::optional<size_t> start = likeliest_step(values, least_before_step);
      start && weigh_step(values, *start, rounding_in(series)).evidence >= settings_.evidence) {
    series.erase(series.begin(), series.begin() + static_cast<ptrdiff_t>(*start));
  }
  return series;
}

// A shortcut for the usual case, which reads only a handful of samples.
bool SlowdownSearch::is_plainly_still_slow(size_t first, double size) const {
  const Series latest = load_series(context_, id_, 1, {within_.end - 1, within_.end});
  if (latest.empty()) {
    return true;
  }
  const Series before = load_series(context_, id_, least_baseline, {0, first});
  return !before.empty() && std::ranges::all_of(before, [&](const Sample& old) {
    return latest[0].value - latest[0].pace - (old.value - old.pace) > size / 2;
  });
}

bool SlowdownSearch::has_recovered(const Finding& finding) const {
  const size_t first = position_of(context_.history, *finding.first_run);
  const double before = std::max(finding.evidence.before_seconds.value_or(0), min_delta_ / shortest_times_in_min_delta);
  const double size = std::log(finding.evidence.after_seconds.value_or(before) / before);
  if (is_plainly_still_slow(first, size)) {
    return false;
  }
  const Series recent = load_series(context_, id_, recovery_window,
                                    {position_of(context_.history, *finding.raised_run) + 1, within_.end});
  const auto needed = static_cast<size_t>(settings_.recover);
  if (recent.size() < needed) {
    return false;
  }
  const std::optional<Sample> pinned = context_.pinned && accepted_from_ == 0 ? pinned_sample() : std::nullopt;
  const Series baseline = pinned ? Series{*pinned} : level_before(first);
  if (baseline.empty()) {
    return false;
  }
  const PaceFit fit(baseline);
  const Noise noise(fit.adjust(baseline), rounding_in(baseline));
  const std::vector<double> values = no_lower_than(noise.level() - noise.spread(), fit.adjust(recent));
  // Near means under half of the rise and under the floors, so that a partial fix leaves the finding open.
  const double near =
      noise.level() + std::min(size / 2, std::max(std::log(settings_.min_ratio), std::log1p(min_delta_ / before)));
  const double enough = settings_.evidence * evidence_to_recover;
  for (size_t length = needed; length <= values.size() && values.back() < near; ++length) {
    const std::span<const double> latest = std::span(values).last(length);
    if (pinned) {
      return std::ranges::max(latest) < near;
    }
    if (median_of(latest) < near && noise.evidence_against(size, latest) >= enough &&
        has_left_slow_level(first, std::span(recent).last(length), size)) {
      return true;
    }
  }
  return false;
}

// A slowed test may follow its machine in a new way, so a few fast machines must not pass for a fix.
bool SlowdownSearch::has_left_slow_level(size_t first, std::span<const Sample> latest, double size) const {
  const Series slow =
      load_series(context_, id_, step_window, {first, std::min(first + step_window, latest.front().position)});
  if (slow.size() < 2 * least_baseline) {
    return true;
  }
  const PaceFit fit(slow);
  const Noise noise(fit.adjust(slow), rounding_in(slow));
  return noise.evidence_for(-size, no_lower_than(noise.level() - size, fit.adjust(latest))) >= settings_.evidence;
}

}  // namespace regressbot::rules
