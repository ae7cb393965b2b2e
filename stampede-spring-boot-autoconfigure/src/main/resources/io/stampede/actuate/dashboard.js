'use strict';

// Whatever comes from the application goes in through textContent, so a key is never read as markup.

const PATIENCE_MILLIS = 5000;
const HOT_KEYS = 10;

const byId = id => document.getElementById(id);
const sum = numbers => numbers.reduce((total, each) => total + each, 0);
const count = number => number.toLocaleString('en', {maximumFractionDigits: number < 10 ? 1 : 0});

function duration(millis) {
  if (!millis) return '–';
  if (millis < 0) return 'stale';
  if (millis < 1000) return count(millis) + ' ms';
  if (millis < 120_000) return count(millis / 1000) + ' s';
  return millis < 7_200_000 ? count(millis / 60_000) + ' min' : count(millis / 3_600_000) + ' h';
}

function element(tag, text, className = '') {
  return Object.assign(document.createElement(tag), {textContent: text, className});
}

function pill(id, state, text) {
  byId(id).dataset.state = state;
  byId(id).textContent = text;
}

/** Changes only the cells that differ, so that a key can be selected and copied while the page runs. */
function table(id, rows) {
  byId(id).hidden = rows.length === 0;
  byId('no-' + id).hidden = rows.length > 0;
  const body = byId(id).tBodies[0];
  while (body.rows.length > rows.length) body.deleteRow(-1);
  rows.forEach((texts, i) => {
    const row = body.rows[i] ?? body.insertRow();
    texts.forEach((text, j) => {
      const cell = row.cells[j] ?? row.insertCell();
      if (cell.textContent !== text) cell.textContent = text;
      if (j < 2) cell.title = text;
    });
  });
}

function showTotals(history, keys) {
  const lately = series => sum(series.slice(-5)) / Math.max(1, series.slice(-5).length);
  const served = lately(history.hits) + lately(history.staleHits);
  const reads = served + lately(history.coalesced) + lately(history.misses);
  byId('total-reads').textContent = count(reads);
  byId('total-served').textContent = reads ? Math.floor(served / reads * 1000) / 10 + '%' : '–';
  byId('total-loads').textContent = count(lately(history.loads));
  byId('total-herd').textContent = reads && keys.length ? count(keys[0].herd) : '–';
}

function showAdvice(caches) {
  const items = caches.flatMap(cache => cache.advice.map(advice => {
    const item = element('li', '');
    item.dataset.code = advice.code;
    item.append(element('b', cache.name), element('span', advice.code, 'code'), element('p', advice.message));
    if (advice.property) item.append(element('code', advice.property + '=' + advice.value));
    return item;
  }));
  byId('no-advice').hidden = items.length > 0;
  if (items.map(item => item.textContent).join('') !== byId('advice').textContent) {
    byId('advice').replaceChildren(...items);
  }
}

const drawOutcomes = chart(byId('outcomes'), [
  area('Hits', 'green'), line('Stale hits', 'amber'), line('Coalesced', 'violet'), line('Misses', 'blue'),
  line('Failed loads', 'red'),
]);

/** The charts of each panel that has been shown, by its title. */
const drawn = new Map();

function chartsOf({title, automatic}) {
  if (!drawn.has(title)) {
    const root = byId('upstream-template').content.firstElementChild.cloneNode(true);
    root.querySelector('.name').textContent = title;
    byId('upstreams').append(root);
    drawn.set(title, {
      root,
      demand: chart(root.querySelector('.demand'),
        [area('Demand', 'blue'), limit(automatic ? 'Limit, found from load times' : 'Declared limit')]),
      due: chart(root.querySelector('.due'), [bars('Due', 'violet'), limit('Capacity')]),
    });
  }
  return drawn.get(title);
}

/** Draws a limit, or takes it out of the chart's legend if there is none. */
function level(element, values) {
  element.querySelector('.u-series:last-child').hidden = !values.some(Boolean);
  return values.map(value => value || null);
}

function showCharts({history, panels}) {
  const times = history.secondsAgo.map(seconds => -seconds);
  const from = Math.min(-60, times[0] ?? 0);
  const rare = [history.staleHits, history.coalesced, history.misses, history.failures];
  drawOutcomes(from, 0, [times, history.hits, ...rare.map(whereAny)]);

  for (const [title, {root}] of drawn) root.hidden = !panels.some(panel => panel.title === title);
  for (const [place, panel] of panels.entries()) {
    const {demand, due} = panel;
    const charts = chartsOf(panel);
    charts.root.style.order = place;
    const points = [from, ...times];
    const limits = points.map((_, i) => panel.limit[Math.max(0, i - 1)]);
    charts.demand(from, 0, [points, [null, ...demand], level(charts.root.querySelector('.demand'), limits)]);
    const steps = [...due.loads, null].map((_, i) => i * due.stepSeconds);
    const capacity = level(charts.root.querySelector('.due'), steps.map(() => due.capacity));
    charts.due(0, steps.at(-1), [steps, [...due.loads, null], capacity]);
    charts.root.querySelector('.step').textContent =
      'loads due ' + (due.stepSeconds === 1 ? 'each second' : 'in each ' + due.stepSeconds + ' s');
  }
}

function limitOf(cache, upstreams) {
  if (cache.automaticLimit) return count(cache.automaticLimit.concurrency) + ' found';
  const upstream = upstreams.find(each => each.caches.includes(cache.name));
  if (!upstream) return 'none';
  const onlyRate = upstream.rate && upstream.concurrency >= 100_000;
  return (onlyRate ? upstream.rate : count(upstream.concurrency)) + (upstream.automatic ? ' found' : ' declared')
    + ' for ' + upstream.name;
}

function show(data) {
  const {node, caches, upstreams, redis} = data.overview;
  const keys = caches.flatMap(cache => cache.keys.map(key => ({...key, cache: cache.name})))
    .sort((one, other) => other.readsPerSecond - one.readsPerSecond || other.hits - one.hits)
    .slice(0, HOT_KEYS);
  byId('node').textContent = 'node ' + node.process;
  byId('redis').hidden = redis.state === 'UNUSED';
  pill('redis', redis.state, 'Redis ' + redis.state.toLowerCase());
  byId('no-data').hidden = caches.some(cache => cache.hits + cache.staleHits + cache.coalesced + cache.misses > 0);
  byId('no-data').textContent =
    'No data yet: ' + (caches.length ? 'no cached method has been called on this node.' : 'this application has no caches.');
  showTotals(data.history, keys);
  showAdvice(caches);
  showCharts(data);
  table('keys', keys.map(key => [
    key.key, key.cache, count(key.readsPerSecond), duration(key.deltaMillis),
    ...[key.herd, key.hits, key.coalesced, key.loads, key.earlyRefreshes, key.failures].map(count),
    duration(key.expiresInMillis),
  ]));
  table('caches', caches.map(cache => [
    cache.name, cache.mode, duration(cache.settings.ttlMillis), count(cache.entries), count(cache.readsPerSecond),
    duration(cache.deltaMillis), limitOf(cache, upstreams),
    ...[cache.hits, cache.staleHits, cache.coalesced, cache.misses, cache.loads, cache.failures].map(count),
  ]));
}

let lastHeard = null;

function showLink(problem) {
  pill('status', problem ? 'gone' : 'live', problem ? 'Disconnected' : 'Live');
  document.body.classList.toggle('gone', problem != null);
  byId('gone').hidden = problem == null;
  if (problem) {
    byId('no-data').hidden = true;
    byId('gone').textContent =
      problem + (lastHeard ? ' These figures are from ' + lastHeard.toLocaleTimeString() + '.' : '') + ' Trying again.';
  } else {
    lastHeard = new Date();
  }
}

async function read() {
  try {
    // Built from parts, since fetch refuses a relative address on a page whose own holds a user name.
    const response = await fetch(location.origin + location.pathname + '?part=data',
      {cache: 'no-store', redirect: 'manual', signal: AbortSignal.timeout(PATIENCE_MILLIS)});
    if (response.type === 'opaqueredirect' || response.status === 401 || response.status === 403) {
      return {problem: 'The application wants you to sign in again. Reload the page.'};
    }
    return response.ok ? {data: await response.json()} : {problem: `The application answers HTTP ${response.status}.`};
  } catch {
    return {problem: 'The application does not answer.'};
  }
}

/** An answer walks every key, so a slow one earns a longer rest, and a page that nobody sees asks for none. */
async function poll() {
  const began = performance.now();
  const {data, problem} = document.hidden && lastHeard ? {} : await read();
  setTimeout(poll, Math.max(1000, data ? 5 * (performance.now() - began) : 0));
  if (data || problem) showLink(problem);
  if (data) show(data);
}

poll();
