'use strict';

// Whatever comes from the application goes in through textContent, so a key is never read as markup.

const PATIENCE_MILLIS = 15_000;
const LONGEST_REST_MILLIS = 10_000;
const LIVE_MILLIS = 3000;
const RETRY_MILLIS = 250;
const HOT_KEYS = 10;

const byId = id => document.getElementById(id);
const sum = numbers => numbers.reduce((total, each) => total + each, 0);
const count = number => number == null ? '–' : number.toLocaleString('en', {maximumFractionDigits: number < 10 ? 1 : 0});

function duration(millis) {
  if (!millis) return '–';
  if (millis < 0) return 'stale';
  if (millis < 1000) return count(millis) + ' ms';
  if (millis < 120_000) return count(millis / 1000) + ' s';
  return millis < 7_200_000 ? count(millis / 60_000) + ' min' : count(millis / 3_600_000) + ' h';
}

/** Only a node that has run a load knows by how much it exceeds max-delta. Older releases report only the delta. */
const loadTime = ({loadMillis, deltaMillis}) =>
  (loadMillis === 0 && deltaMillis ? '≥ ' : '') + duration(loadMillis || deltaMillis);

const escaped = letter => '\\u' + letter.charCodeAt(0).toString(16).padStart(4, '0');

/** Shows the invisible marks that change the direction of text as escapes, so that they cannot reverse what follows. */
const plain = text => text.replace(/\p{Bidi_Control}/gu, escaped);

function element(tag, text, className = '') {
  return Object.assign(document.createElement(tag), {textContent: plain(text), className});
}

/** Lets the keyboard reach a text, ready to be copied. */
function selectOnFocus(node) {
  node.tabIndex = 0;
  node.addEventListener('focus', () => getSelection().selectAllChildren(node));
  return node;
}

function isSelected(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(node, true);
}

/** Selected text is left as it is, so that it can be copied while the page runs. */
function write(node, text) {
  const shown = plain(text ?? '');
  if (node.textContent !== shown && !isSelected(node)) node.textContent = shown;
}

function pill(id, state, text) {
  byId(id).dataset.state = state;
  write(byId(id), text);
}

/**
 * Gives the parent one child for each item, in order, and keeps an item's child from one update to the next. Moving or
 * removing a child would lose a selection or the focus in it. Such a child stays where it is, and fades if its item goes.
 */
function list(parent, items, identify, create, update) {
  const isInUse = child => isSelected(child) || child.contains(document.activeElement);
  const unused = [...parent.children];
  const children = items.map(item => {
    const identity = JSON.stringify(identify(item));
    const at = unused.findIndex(child => child.identity === identity);
    const child = at < 0 ? Object.assign(create(), {identity}) : unused.splice(at, 1)[0];
    child.classList.remove('outdated');
    update(child, item);
    return child;
  });
  unused.forEach(child => isInUse(child) ? child.classList.add('outdated') : child.remove());
  let previous = null;
  for (const child of children) {
    const next = previous ? previous.nextElementSibling : parent.firstElementChild;
    if (child !== next && !(child.isConnected && isInUse(child))) parent.insertBefore(child, next);
    previous = child;
  }
}

/** The first column, and any other whose heading has the class "name", says which row is which. */
function table(id, rows) {
  byId(id).hidden = rows.length === 0;
  byId('no-' + id)?.toggleAttribute('hidden', rows.length > 0);
  const headings = [...byId(id).tHead.rows[0].cells];
  const isName = column => column === 0 || headings[column].classList.contains('name');
  const create = () => {
    const row = element('tr', '');
    headings.forEach((heading, column) => {
      row.append(element('td', '', isName(column) ? 'name' : heading.className));
      row.lastChild.dataset.label = heading.textContent;
    });
    return row;
  };
  list(byId(id).tBodies[0], rows, texts => texts.filter((_, column) => isName(column)), create,
    (row, texts) => texts.forEach((text, column) => write(row.cells[column], text)));
}

function showTotals(history, keys) {
  const lately = series => sum(series.slice(-5)) / Math.max(1, series.slice(-5).length);
  const served = lately(history.hits) + lately(history.staleHits);
  const reads = served + lately(history.coalesced) + lately(history.misses);
  write(byId('total-reads'), count(reads));
  write(byId('total-served'), reads ? Math.floor(served / reads * 1000) / 10 + '%' : '–');
  write(byId('total-loads'), count(lately(history.loads)));
  write(byId('total-herd'), reads && keys.length ? count(keys[0].herd) : '–');
}

/** Spring Boot reads a .properties file as ISO-8859-1, so any other letter in a cache's name is written as an escape. */
const pasteable = line => line.replace(/[^ -~]/g, escaped);

function adviceItem() {
  const property = selectOnFocus(element('code', ''));
  const item = element('li', '');
  item.append(element('b', ''), element('span', '', 'code'), element('p', ''), element('p', ''), property);
  return item;
}

function showAdvice(subjects) {
  const items = subjects.flatMap(({name, advice}) =>
    advice.map(item => ({...item, subject: item.code === 'REDIS_OUT' ? 'Redis' : name})));
  list(byId('advice'), items, advice => [advice.subject, advice.code], adviceItem, (item, advice) => {
    const line = advice.property ? pasteable(advice.property + '=' + advice.value) : '';
    const examples = advice.exampleKeys?.length ? 'For example: ' + advice.exampleKeys.join(', ') : '';
    item.dataset.code = advice.code;
    [advice.subject, advice.code, advice.message, examples, line].forEach((text, i) => write(item.children[i], text));
  });
  byId('no-advice').hidden = items.length > 0;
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
    root.querySelector('.name').textContent = plain(title);
    root.querySelector('.due-name').textContent = plain(title).replace(/^Demand/, 'Coming loads');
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
    write(charts.root.querySelector('.step'),
      'due ' + (due.stepSeconds === 1 ? 'each second' : 'in each ' + due.stepSeconds + ' s'));
  }
}

function limitOf(cache, upstreams) {
  const upstream = upstreams.find(each => each.caches.includes(cache.name));
  if (!upstream) return 'none';
  const onlyRate = upstream.rate && upstream.concurrency >= 100_000;
  return (onlyRate ? upstream.rate : count(upstream.concurrency)) + (upstream.automatic ? ' found' : ' declared')
    + ' for ' + upstream.name;
}

function show(data) {
  const {caches, upstreams, redis, otherCaches} = data.overview;
  const keys = caches.flatMap(cache => cache.keys.map(key => ({...key, cache: cache.name})))
    .sort((one, other) => other.readsPerSecond - one.readsPerSecond || other.hits - one.hits)
    .slice(0, HOT_KEYS);
  byId('redis').hidden = redis.state === 'UNUSED';
  pill('redis', redis.state, 'Redis ' + redis.state.toLowerCase());
  byId('no-data').hidden = caches.some(cache => cache.hits + cache.staleHits + cache.coalesced + cache.misses > 0);
  byId('no-data').textContent = 'No data yet: ' + (caches.length ? 'no cached method has been called.'
    : otherCaches.length ? 'no cache is adopted. See "Other caches" below.' : 'this application has no caches.');
  showFleet(data);
  showOtherCaches(otherCaches);
  showTotals(data.history, keys);
  showAdvice([{name: 'Fleet', advice: data.fleet.advice ?? []}, ...caches]);
  showCharts(data);
  table('keys', keys.map(key => [
    key.key, key.cache, count(key.readsPerSecond), loadTime(key),
    ...[key.herd, key.hits, key.coalesced, key.loads, key.earlyRefreshes, key.changedRefreshes, key.failures].map(count),
    duration(key.expiresInMillis),
  ]));
  byId('table-card').hidden = !caches.some(cache => cache.settings.evictOnWrite);
  table('tables', caches.flatMap(cache => (cache.tables ?? []).toSorted((one, other) => other.evictions - one.evictions)
    .map(each => [each.name, cache.name, count(each.evictions)])));
  table('caches', caches.map(cache => [
    cache.name, cache.nodes ? 'only ' + namesOf(cache.nodes) : data.picked ? 'this one' : 'all',
    cache.mode, duration(cache.settings.ttlMillis), count(cache.entries), count(cache.readsPerSecond),
    loadTime(cache), limitOf(cache, upstreams),
    ...[cache.hits, cache.staleHits, cache.coalesced, cache.misses, cache.rejected, cache.loads, cache.changedRefreshes,
      cache.failures].map(count),
  ]));
}

/** When the figures on the page came, and what has gone wrong since. */
const link = {heard: null, problem: null};

/** Runs by the clock, because the answers that would otherwise call it may have stopped. */
function showLink() {
  const {heard, problem} = link;
  const age = heard ? Date.now() - heard : 0;
  const old = age > LIVE_MILLIS;
  if (problem) pill('status', 'gone', 'Disconnected');
  else if (heard) pill('status', old ? 'late' : 'live', old ? 'Waiting' : 'Live');
  document.body.classList.toggle('gone', problem != null);
  byId('age').hidden = !heard || !(old || problem);
  write(byId('age'), 'Figures are ' + duration(Math.max(1000, Math.round(age / 1000) * 1000)) + ' old');
  if (old || problem) pill('redis', 'unknown', 'Redis unknown');
  byId('gone').hidden = problem == null;
  if (problem) {
    byId('no-data').hidden = true;
    write(byId('gone'),
      problem + (heard ? ' These figures are from ' + heard.toLocaleTimeString() + '.' : '') + ' Trying again.');
  }
}

async function read() {
  try {
    // Built from parts, since fetch refuses a relative address on a page whose own holds a user name.
    const response = await fetch(location.origin + location.pathname + '?part=data' + pickedNode(),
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
  const {data, problem} = document.hidden && link.heard ? {} : await read();
  if (data) rememberNodes(data);
  if (data && prefersAnotherNode(data)) {
    setTimeout(poll, RETRY_MILLIS);
    return;
  }
  setTimeout(poll, Math.max(1000, data && !isShared(data) ? Math.min(5 * (performance.now() - began), LONGEST_REST_MILLIS) : 0));
  if (data || problem) Object.assign(link, {heard: data ? new Date() : link.heard, problem});
  showLink();
  if (data) show(data);
}

poll();
setInterval(showLink, 500);
