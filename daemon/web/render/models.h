#pragma once

// The parts that several pages share. A page's model is also its JSON, so these hold plain values. Every key is always
// there, null if need be, because Mustache looks for a missing one in the object around it.

#include <span>

#include "core/json_fwd.h"
#include "core/model/alert.h"
#include "core/model/results.h"
#include "daemon/web/request_context.h"
#include "rules/explanation.h"
#include "store/alert_counts.h"
#include "store/alerts.h"

namespace regressbot::web {

Json run_model(const RunInfo& run);
Json subject_model(TestId id, const Subject& subject);

// One square of a strip or grid.
Json result_model(const RunInfo& run, const Result& result);

// Adds a test's baseline and where it changed, and for a page their chart.
void add_durations(Json& model, const RequestContext& context, const rules::Explanation& explanation);

// As `alerts --json` gives it, with its mute, and the latest results of each open finding.
Json alert_model(RequestContext& context, const Alert& alert);

// The alerts that `filter` lists, each with only its first few findings.
Json alert_cards(RequestContext& context, store::AlertQuery filter);

// A source's health and last runs.
Json source_model(RequestContext& context, const config::Source& source,
                  std::span<const store::OpenAlertCount> open_alerts);

}  // namespace regressbot::web
