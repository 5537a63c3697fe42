// The treemap's page, in two halves with the data between them. Its policy forbids every load, and names reach the
// document only through `textContent` and `title`.
#pragma once

#include <string_view>

namespace xinspect::size_command {

inline constexpr std::string_view page_before_data = R"page(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>xinspect size</title>
<style>
* { box-sizing: border-box; }
body { margin: 0; padding: 12px 16px; height: 100vh; display: flex; flex-direction: column; gap: 8px;
       font: 14px system-ui, sans-serif; color: #1c2128; background: #fff; }
h1 { margin: 0; font-size: 18px; overflow-wrap: anywhere; }
#facts, #controls { display: flex; flex-wrap: wrap; gap: 6px 20px; align-items: center; }
#notes, #status { color: #57606a; overflow-wrap: anywhere; }
#notes:empty { display: none; }
#search { width: 280px; }
input, select, button { font: inherit; }
button { border: 0; padding: 2px 4px; background: none; color: #0550ae; cursor: pointer; }
button:disabled { color: inherit; font-weight: 600; cursor: default; }
main { flex: 1; min-height: 0; display: flex; gap: 12px; }
#map { flex: 1; position: relative; overflow: hidden; }
#list { width: 30%; overflow-y: auto; font-size: 13px; }
#list button { display: flex; width: 100%; gap: 10px; color: inherit; text-align: left; }
#list button:hover { background: #eaeef2; }
#list b { flex: 0 0 78px; text-align: right; font-weight: 400; font-variant-numeric: tabular-nums; }
#list span, .box { overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
.box { position: absolute; border: 1px solid #fff; font-size: 12px; line-height: 16px; text-indent: 3px; cursor: pointer; }
.group { font-weight: 600; }
.box:hover { border-color: #1c2128; }
.grew { color: #b3261e; }
.shrank { color: #0550ae; }
</style>
<h1 id="title"></h1>
<div id="facts"></div>
<div id="notes"></div>
<div id="controls">
<input id="search" type="search" placeholder="Search names" aria-label="Search names">
<label>Bytes of <select id="measure"><option>memory<option>flash<option>ram<option>file</select></label>
<label id="growth-label"><input id="growth" type="checkbox"> Only what changed
(<span class="grew">red grew</span>, <span class="shrank">blue shrank</span>)</label>
<nav id="crumbs"></nav>
</div>
<main><div id="map"></div><div id="list"></div></main>
<div id="status" role="status"></div>
<noscript>The treemap needs JavaScript.</noscript>
<script id="data" type="application/json">)page";

inline constexpr std::string_view page_after_data = R"page(</script>
<script>
"use strict";
const element = id => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
const measures = ["memory", "flash", "ram", "file"];
const bytes = count => count.toLocaleString("en-US");
const signed = count => (count > 0 ? "+" : "") + bytes(count);
const trend = change => change > 0 ? "grew" : change < 0 ? "shrank" : "";
let zoom = [];

function add(parent, tag, text, className) {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  if (className) child.className = className;
  return child;
}

// Sums the leaves that the search lets through. A node's weight is its area: its size, or all that changed inside it.
function buildTree() {
  const column = 1 + measures.indexOf(element("measure").value);
  const wanted = element("search").value.toLowerCase();
  const showsGrowth = element("growth").checked;
  const node = path => ({path, size: 0, change: 0, weight: 0, children: new Map()});
  const root = node([]);
  for (const leaf of data.leaves) {
    const size = leaf[column], change = data.base ? size - leaf[column + 4] : 0;
    const weight = showsGrowth ? Math.abs(change) : size;
    if (wanted && !leaf[0].some(name => name.toLowerCase().includes(wanted))) continue;
    const names = leaf[0];
    for (let level = 0, at = root; ; at = at.children.get(names[level++])) {
      at.size += size;
      at.change += change;
      at.weight += weight;
      if (level === names.length) break;
      if (!at.children.has(names[level])) at.children.set(names[level], node(names.slice(0, level + 1)));
    }
  }
  prune(root);
  return root;
}

// Bytes that have no owner are named after their section at every level, and once is enough.
function prune(node) {
  node.children.forEach(prune);
  const namesake = node.children.get(node.path.at(-1));
  if (namesake && node.children.size === 1 && !namesake.children.size) node.children.clear();
}

const ranked = node => [...node.children.values()].filter(child => child.weight).sort((a, b) => b.weight - a.weight);
const describe = node => bytes(node.size) + " bytes" + (data.base ? ", " + signed(node.change) : "");

// The squarified layout: a strip along the shorter side takes nodes for as long as that makes them squarer.
function squarify(nodes, x, y, width, height, place) {
  let left = nodes.reduce((sum, node) => sum + node.weight, 0);
  for (let first = 0; first < nodes.length && width >= 1 && height >= 1;) {
    const side = Math.min(width, height), scale = width * height / left;
    let end = first, sum = 0;
    for (let best = Infinity; end < nodes.length; sum += nodes[end++].weight) {
      const thickness = (sum + nodes[end].weight) * scale / side, square = thickness * thickness / scale;
      const worst = Math.max(nodes[first].weight / square, square / nodes[end].weight);
      if (worst > best) break;
      best = worst;
    }
    const thickness = sum * scale / side, isColumn = width >= height;
    for (let along = 0; first < end; first++) {
      const length = side * nodes[first].weight / sum;
      if (isColumn) place(nodes[first], x, y + along, thickness, length);
      else place(nodes[first], x + along, y, length, thickness);
      along += length;
    }
    if (isColumn) { x += thickness; width -= thickness; } else { y += thickness; height -= thickness; }
    left -= sum;
  }
}

function colour(node, hue, isGroup) {
  const isUnowned = node.path.at(-1).startsWith("[");
  if (!data.base) return isUnowned ? "#dde1e6" : `hsl(${hue} 55% ${isGroup ? 70 : 84}%)`;
  if (!node.change) return isGroup ? "#c8cdd4" : "#e4e7eb";
  const share = Math.min(1, Math.abs(node.change) / Math.max(node.size, node.size - node.change));
  return `hsl(${node.change > 0 ? 4 : 212} 80% ${(isGroup ? 80 : 90) - 16 * Math.sqrt(share)}%)`;
}

function zoomTo(path) {
  zoom = path;
  draw();
}

function drawBox(parent, node, hue, x, y, width, height) {
  const isGroup = node.children.size > 0 && width > 40 && height > 40;
  // A box seldom has room for a file's folders.
  const name = node.children.size ? node.path.at(-1).replace(/.*[\\/](?=.)/, "") : node.path.at(-1);
  const label = name + "  " + (element("growth").checked ? signed(node.change) : bytes(node.size));
  const box = add(parent, "div", width > 30 && height > 15 ? label : "", isGroup ? "box group" : "box");
  Object.assign(box.style, {left: x + "px", top: y + "px", width: width + "px", height: height + "px",
                            background: colour(node, hue, isGroup)});
  box.title = node.path.join("\n") + "\n" + describe(node);
  box.onclick = () => zoomTo(node.path.slice(0, zoom.length + 1));
  if (!isGroup) return;
  squarify(ranked(node), x + 3, y + 18, width - 6, height - 21, (child, ...place) => {
    if (place[2] * place[3] >= 16) drawBox(parent, child, hue, ...place);
  });
}

let tree;
function draw() {
  let top = tree;
  const known = [];
  for (const name of zoom) {
    if (!top.children.get(name)?.weight) break;
    top = top.children.get(name);
    known.push(name);
  }
  zoom = known;
  const crumbs = element("crumbs"), map = element("map"), list = element("list");
  for (const part of [crumbs, map, list]) part.replaceChildren();
  ["all", ...zoom].forEach((name, depth) => {
    if (depth) add(crumbs, "span", "›");
    const crumb = add(crumbs, "button", name.length > 60 ? name.slice(0, 60) + "…" : name);
    crumb.disabled = depth === zoom.length;
    crumb.onclick = () => zoomTo(zoom.slice(0, depth));
  });
  const isSearching = element("search").value !== "";
  element("status").textContent = !top.weight ? (isSearching ? "Nothing matches." : "There is nothing to show.")
      : (isSearching ? "Matches in " : "") + (zoom.join(" › ") || "all") + ": " + describe(top);
  const nodes = top.children.size || !top.weight ? ranked(top) : [top];
  let count = 0;
  squarify(nodes, 0, 0, map.clientWidth, map.clientHeight, (node, ...place) => {
    if (place[2] * place[3] >= 4) drawBox(map, node, (205 + 47 * count++) % 360, ...place);
  });
  // A search or a comparison is after single symbols, so the list then goes down to them.
  const leavesOf = node => node.children.size ? ranked(node).flatMap(leavesOf) : [node];
  const listsLeaves = isSearching || element("growth").checked;
  const listed = listsLeaves ? nodes.flatMap(leavesOf).sort((a, b) => b.weight - a.weight) : nodes;
  for (const node of listed.slice(0, 500)) {
    const row = add(list, "button", "");
    add(row, "b", bytes(node.size));
    if (data.base) add(row, "b", signed(node.change), trend(node.change));
    add(row, "span", node.path.at(-1));
    row.title = node.path.join("\n");
    row.onclick = () => zoomTo(node.path);
  }
  if (listed.length > 500) add(list, "p", `and ${bytes(listed.length - 500)} smaller ones`);
}

function refresh() {
  tree = buildTree();
  draw();
}

function addFact(text, change) {
  const fact = add(element("facts"), "span", text + " ");
  if (change) add(fact, "span", signed(change), trend(change));
}

document.title = element("title").textContent = data.path + (data.base ? ", against " + data.base.path : "");
for (const name of measures.filter(name => data.totals[name] !== null)) {
  addFact(`${name} ${bytes(data.totals[name])}`, data.base && data.totals[name] - data.base.totals[name]);
}
for (const region of data.regions) {
  addFact(`${region.name} ${bytes(region.used)} of ${bytes(region.size)}`, region.change);
}
for (const note of [...data.errors, ...data.notes]) add(element("notes"), "div", note);
if (data.totals.file === null) element("measure").lastElementChild.remove();
element("growth-label").hidden = !data.base;
element("growth").checked = Boolean(data.base);
element("search").oninput = element("measure").onchange = element("growth").onchange = refresh;
onresize = draw;
onkeydown = event => event.key === "Escape" && zoomTo(zoom.slice(0, -1));
refresh();
</script>
</html>
)page";

}  // namespace xinspect::size_command
