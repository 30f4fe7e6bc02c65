#pragma once

#include <string_view>

namespace ratesynth::evaluate {

/// The dataset colours are Okabe and Ito's, which colour-blind readers can tell apart.
constexpr std::string_view report_style = R"css(
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1c2330; --soft: #5b6577;
  --rule: #e2e5eb; --good: #17794a; --fair: #96600a; --poor: #b9322b; }
@media (prefers-color-scheme: dark) {
  :root { --page: #14171d; --card: #1e232c; --ink: #e6e9ef; --soft: #a0a9b8; --rule: #333a47;
    --good: #5ccb92; --fair: #e6b450; --poor: #f4857d; } }
* { box-sizing: border-box; }
body { margin: 0 auto; max-width: 1180px; padding: 24px; background: var(--page); color: var(--ink);
  font: 15px/1.45 system-ui, -apple-system, "Segoe UI", Roboto, sans-serif; }
h1 { margin: 0; font-size: 24px; overflow-wrap: anywhere; }
h2 { margin: 30px 0 2px; font-size: 19px; }
p { margin: 2px 0 12px; color: var(--soft); overflow-wrap: anywhere; }
.verdict, figure, .table, .note { background: var(--card); border: 1px solid var(--rule);
  border-radius: 10px; padding: 14px 18px; margin: 0; min-width: 0; }
.verdict, .note { margin-bottom: 12px; color: var(--ink); }
.note { padding: 8px 18px; }
.verdict { border-left: 6px solid var(--colour); }
.advice { --colour: var(--ink); } .advice p { margin: 0; }
pre { margin: 4px 0 8px; padding: 8px 12px; border-radius: 6px; background: var(--page);
  white-space: pre-wrap; overflow-wrap: anywhere; user-select: all; font-size: 14px; }
.verdict h2 { margin: 0 0 10px; }
.verdict small { color: var(--soft); font-size: 12px; letter-spacing: .05em; text-transform: uppercase; }
.topics { display: grid; gap: 8px 24px; grid-template-columns: repeat(auto-fit, minmax(220px, 1fr)); }
.topics b { display: block; }
.topics p { margin: 0; font-size: 13.5px; }
.good { color: var(--good); } .good::before { content: "\2713\a0"; }
.fair { color: var(--fair); } .fair::before { content: "~\a0"; }
.poor { color: var(--poor); } .poor::before { content: "\2715\a0"; }
.unknown { color: var(--soft); } .unknown::before { content: "?\a0"; }
.panels { display: grid; gap: 12px; grid-template-columns: repeat(2, minmax(0, 1fr)); }
@media (max-width: 900px) { .panels { grid-template-columns: minmax(0, 1fr); } }
details { margin-top: 12px; } summary { cursor: pointer; margin-bottom: 8px; color: var(--soft); }
.table { overflow-x: auto; }
.table:last-child:nth-child(odd) { grid-column: 1 / -1; }
table { width: 100%; border-collapse: collapse; font-size: 13.5px; font-variant-numeric: tabular-nums; }
th, td { padding: 4px 0 4px 10px; text-align: right; white-space: nowrap; }
tr + tr > * { border-top: 1px solid var(--rule); }
th:first-child { padding-left: 0; text-align: left; white-space: normal; overflow-wrap: anywhere;
  min-width: 8.5em; }
th[scope=row] { font-weight: 400; }
th[scope=col] { white-space: normal; }
td small { display: block; line-height: 1; color: var(--soft); font-size: 10.5px; }
figcaption { font-weight: 600; }
.legend { display: flex; flex-wrap: wrap; gap: 0 14px; font-size: 13px; color: var(--soft); }
.legend i { display: inline-block; width: 10px; height: 10px; margin-right: 5px; border-radius: 2px;
  background: var(--colour); }
svg { display: block; width: 100%; margin-top: 6px; overflow: visible; }
text { fill: var(--soft); font-size: 11.5px; }
.grid { stroke: var(--rule); } .whisker { stroke: var(--ink); }
rect, circle { fill: var(--colour); }
polyline { fill: none; stroke: var(--colour); stroke-width: 2; stroke-linejoin: round; }
.reference { --colour: #566074; } .reference polyline { stroke-dasharray: 5 4; }
.baseline { --colour: #bcc3cf; } .generated { --colour: #0072b2; }
.other_method { --colour: #e69f00; }
.first { --colour: #009e73; } .second { --colour: #d55e00; }
)css";

}  // namespace ratesynth::evaluate
