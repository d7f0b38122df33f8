#pragma once

#include <string_view>

namespace lockstep::report {

inline constexpr std::string_view html_style = R"css(
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --well: #f1f3f6; --line: #d9dde3; --ink: #1b2028;
  --dim: #59626f; --accent: #1f62c9; --red: #b8232d; --green: #17733a; --amber: #8a5a00;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace; }
@media (prefers-color-scheme: dark) {
  :root { --page: #0f1217; --card: #181c23; --well: #11141a; --line: #2e3541; --ink: #e3e7ed;
    --dim: #9aa4b2; --accent: #6ea8fe; --red: #ff8585; --green: #5fd087; --amber: #e8b64c; }
}
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 24px 16px 48px; max-width: 1080px; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
a { color: var(--accent); text-decoration: none; }
a:hover { text-decoration: underline; }
h1 { margin: 2px 0 6px; font-size: 24px; line-height: 1.25; }
h2 { margin: 36px 0 8px; font-size: 18px; }
h3 { margin: 16px 0 6px; font-size: 12px; letter-spacing: .05em; text-transform: uppercase; color: var(--dim); }
p, ul { margin: 6px 0; }
code, pre { font: 13px/1.5 var(--mono); }
pre { margin: 0; padding: 10px 12px; max-height: 26em; overflow: auto; background: var(--well); border-radius: 6px; }
pre.prose, pre.command { white-space: pre-wrap; }
pre.command { user-select: all; }
nav { display: flex; flex-wrap: wrap; gap: 4px 18px; margin: 14px 2px 0; }
footer { margin-top: 36px; font-size: 13px; }
.dim, footer { color: var(--dim); }
.red { --tone: var(--red); } .green { --tone: var(--green); } .amber { --tone: var(--amber); }
.card { margin: 10px 0; padding: 12px 16px; min-width: 0; background: var(--card); border: 1px solid var(--line);
  border-radius: 8px; }
header.card { border-left: 6px solid var(--tone); }
h1 span { color: var(--tone); }
.tiles, .charts { display: grid; gap: 10px; }
.tiles { grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); }
.charts { grid-template-columns: repeat(auto-fit, minmax(260px, 1fr)); }
.tiles .card, .charts .card { margin: 0; }
.tiles b { display: block; font-size: 21px; color: var(--tone, var(--ink)); }
.tiles span { font-size: 13px; color: var(--dim); }
.tag { padding: 1px 9px; font-size: 12px; font-weight: 600; white-space: nowrap; color: var(--tone, var(--dim));
  border: 1px solid; border-radius: 99px; }
summary { cursor: pointer; }
.finding > summary { display: flex; flex-wrap: wrap; align-items: baseline; gap: 4px 8px; }
.finding > summary::before { content: "\25B8"; width: 12px; color: var(--dim); }
.finding[open] > summary::before { content: "\25BE"; }
.finding > summary code { flex: 1 1 240px; font-size: 14px; font-weight: 600; }
.scroll { overflow-x: auto; }
.card.scroll { padding: 4px 8px; }
table { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 8px; text-align: left; vertical-align: baseline; white-space: nowrap; }
th { font-size: 12px; color: var(--dim); }
td { border-top: 1px solid var(--line); }
td.quoted { min-width: 170px; white-space: normal; font: 13px/1.5 var(--mono); }
.finding td { font: 13px/1.5 var(--mono); }
.figure { text-align: right; }
tr.red td { color: var(--red); }
.plot { display: grid; grid-template-columns: auto 1fr; gap: 2px 6px; margin-top: 10px; font-size: 12px;
  color: var(--dim); }
.plot div { display: flex; justify-content: space-between; white-space: nowrap; }
.plot .y { flex-direction: column; text-align: right; line-height: 1; }
.plot .x { grid-column: 2; }
.plot svg { width: 100%; height: 110px; overflow: visible; border: solid var(--line); border-width: 0 0 1px 1px; }
.plot polygon { fill: var(--accent); opacity: .14; }
.plot polyline { fill: none; stroke: var(--accent); stroke-width: 2; vector-effect: non-scaling-stroke; }
.group { display: grid; grid-template-columns: 250px 1fr; gap: 4px 20px; padding: 8px 0; }
.group + .group { border-top: 1px solid var(--line); }
.group > p { display: flex; justify-content: space-between; margin: 0; font-size: 14px; }
.group details { margin-top: 4px; font-size: 13px; color: var(--dim); }
.cells { display: flex; flex-wrap: wrap; gap: 2px; padding-top: 4px; }
i { display: inline-block; width: 11px; height: 11px; border-radius: 2px; background: var(--accent); }
i.n0 { background: none; border: 1.5px solid var(--amber); }
i.n1 { opacity: .3; } i.n2 { opacity: .6; }
@media (max-width: 640px) {
  body { padding: 8px 10px 32px; }
  h1 { font-size: 20px; }
  .card { padding: 10px 12px; }
  .group { grid-template-columns: 1fr; }
  .finding > summary code { flex-basis: 90%; }
  td.quoted { min-width: 120px; }
  th, td { padding: 5px 6px; }
}
)css";

}  // namespace lockstep::report
