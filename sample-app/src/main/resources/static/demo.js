const SIDES = ['cacheable', 'stampede'];
const CONNECTIONS = 8;
const CHART_HEIGHT = 170;
const POLL_MILLIS = 400;

// Both sides' charts of one kind have the same scale, which reaches at least this far.
const LEAST_TOP = { demand: 10, waitMillis: 500 };

const buttons = document.querySelectorAll('button');
const charts = [];
let report = null;
let refused = false;

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

// Answers come in bursts, one query's time apart, so the slowest of single samples would draw a saw.
function samples(side, kind) {
  const values = report?.[side][kind] ?? [];
  const slowestOfSecond = (_, i) => Math.max(...values.slice(Math.max(0, i + 1 - 1000 / report.sampleMillis), i + 1));
  return kind === 'waitMillis' ? values.map(slowestOfSecond) : values;
}

function createChart(element, side) {
  const kind = element.dataset.chart;
  const lines = { stroke: () => colour('line'), width: 1 };
  const axis = { stroke: () => colour('muted'), grid: lines, ticks: lines };
  const top = () => 1.1 * Math.max(LEAST_TOP[kind], ...SIDES.flatMap(each => samples(each, kind)));
  const plot = new uPlot({
    width: element.clientWidth,
    height: CHART_HEIGHT,
    legend: { show: false },
    cursor: { show: false },
    scales: { x: { time: false }, y: { range: () => [0, top()] } },
    axes: [{ ...axis, size: 30, values: (_, ticks) => ticks.map(tick => `${tick} s`) }, { ...axis, size: 56 }],
    series: [
      {},
      { stroke: () => colour(side), fill: () => `${colour(side)}33`, width: 2, points: { show: false } },
      { stroke: () => colour('muted'), dash: [5, 5], show: kind === 'demand', points: { show: false } },
    ],
  }, [[], [], []], element);
  new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: CHART_HEIGHT })).observe(element);
  return { plot, side, kind };
}

function draw() {
  const step = (report?.sampleMillis ?? 1000) / 1000;
  for (const { plot, side, kind } of charts) {
    const values = samples(side, kind);
    const length = Math.max(values.length, (report?.seconds ?? 30) / step + 1);
    const times = Array.from({ length }, (_, i) => i * step);
    plot.setData([times, times.map((_, i) => values[i] ?? null), times.map(() => CONNECTIONS)]);
  }
  for (const side of SIDES) {
    for (const figure of document.querySelectorAll(`#${side} [data-figure]`)) {
      figure.textContent = report?.[side][figure.dataset.figure].toLocaleString('en') ?? '–';
    }
  }
}

// A side whose reads fail makes few queries, which alone would look like a win. On a cold start both sides make
// about as many queries, and differ in how many run or wait at once.
function outcome({ reads, failures, queries, demand }, annotation) {
  const made = queries === 1 ? '1 query' : `${queries} queries, up to ${Math.max(Math.min(queries, 1), ...demand)} at once,`;
  return failures > 0 ? `${failures} of ${reads} reads failed with ${annotation} (${queries} queries)` : `${made} with ${annotation}`;
}

function summary() {
  if (!report) {
    return 'Pick a load to begin.';
  }
  const name = document.querySelector(`#${report.scenario} span`).textContent;
  if (!report.running) {
    return `${name}. Done: ${outcome(report.cacheable, '@Cacheable')}; ${outcome(report.stampede, '@StampedeSafe')}.`;
  }
  const left = Math.ceil(report.seconds - report.stampede.demand.length * report.sampleMillis / 1000);
  const progress = left > 0 ? `Running: ${left} s left.` : 'Waiting for the last answers.';
  return `${refused ? 'Another tab has already started a run. ' : ''}${name}. ${progress}`;
}

// A button that is really disabled would lose the keyboard's focus.
function show(status, canStart) {
  document.getElementById('status').textContent = status;
  buttons.forEach(button => button.setAttribute('aria-disabled', !canStart));
  document.querySelectorAll('[data-about]').forEach(note => note.hidden = note.dataset.about !== report?.scenario);
}

async function request(path, method) {
  try {
    const response = await fetch(path, { method, signal: AbortSignal.timeout(5000) });
    if (response.status === 409) {
      refused = true;
      await request('demo', 'GET');
      return;
    }
    if (!response.ok) {
      show(`The sample answered with status ${response.status}.`, false);
      return;
    }
    report = response.status === 204 ? null : await response.json();
  } catch {
    show('The sample does not answer. Is it still running?', false);
    return;
  }
  refused &&= report?.running;
  show(summary(), !report?.running);
  draw();
}

async function poll() {
  await request('demo', 'GET');
  setTimeout(poll, POLL_MILLIS);
}

for (const side of SIDES) {
  const section = document.getElementById(side);
  section.append(document.getElementById('side').content.cloneNode(true));
  section.querySelectorAll('[data-chart]').forEach(element => charts.push(createChart(element, side)));
}
buttons.forEach(button => button.addEventListener('click', () => {
  if (button.getAttribute('aria-disabled') === 'false') {
    show('Starting.', false);
    request(`demo/${button.id}`, 'PUT');
  }
}));
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', draw);
poll();
