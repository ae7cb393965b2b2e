'use strict';

const compact = new Intl.NumberFormat('en', {notation: 'compact', maximumSignificantDigits: 3});
const darkScheme = matchMedia('(prefers-color-scheme: dark)');

/** Read at each drawing, so that charts follow the colour scheme. */
const colour = (name, alpha = '') => () =>
  getComputedStyle(document.documentElement).getPropertyValue('--' + name).trim() + alpha;

const line = (label, name, more) => ({label, name, stroke: colour(name), width: 1.5, points: {show: false}, ...more});
const area = (label, name) => line(label, name, {fill: colour(name, '26')});
const limit = label => line(label, 'red', {dash: [6, 4]});
const bars = (label, name) =>
  line(label, name, {fill: colour(name, 'b0'), width: 0, paths: uPlot.paths.bars({size: [0.8, 100], align: 1})});

/** Leaves out the runs of zeros, which would paint the axis in the colour of trouble. */
const whereAny = values => values.map((value, i) => value || values[i - 1] || values[i + 1] ? value : null);

function offset(seconds) {
  const whole = Math.round(Math.abs(seconds));
  const span = (whole >= 60 ? Math.floor(whole / 60) + 'm' : '') + (whole % 60 ? whole % 60 + 's' : '');
  return whole === 0 ? 'now' : (seconds < 0 ? '−' : '+') + span;
}

const legendOf = plot => [...plot.root.querySelectorAll('.u-series th')];

function showPressed(plot) {
  legendOf(plot).forEach((entry, i) => entry.setAttribute('aria-pressed', plot.series[i + 1].show));
}

/** uPlot hides a series when its legend is clicked. This lets the keyboard do the same. */
function makeLegendButtons(plot) {
  legendOf(plot).forEach((entry, i) => {
    entry.tabIndex = 0;
    entry.setAttribute('role', 'button');
    entry.addEventListener('keydown', event => {
      if (event.key !== 'Enter' && event.key !== ' ') return;
      event.preventDefault();
      plot.setSeries(i + 1, {show: !plot.series[i + 1].show});
    });
  });
  showPressed(plot);
}

/** A chart over seconds from now that fills its element's width. Returns the function that draws new data. */
function chart(element, series) {
  const height = 180;
  const axis = {
    stroke: colour('muted'),
    font: '12px system-ui, sans-serif',
    grid: {stroke: colour('line'), width: 1},
    ticks: {show: false},
  };
  let span = [-60, 0];
  const plot = new uPlot({
    width: element.clientWidth,
    height,
    padding: [10, 22, 0, 0],
    cursor: {y: false, drag: {x: false, y: false}},
    legend: {live: false, markers: {width: 0, fill: (_, i) => `var(--${series[i - 1].name})`}},
    scales: {
      x: {time: false, range: () => span},
      y: {range: (_, least, most) => [0, Math.max(1, most * 1.1)]},
    },
    axes: [
      {...axis, size: 28, space: 70, incrs: [1, 2, 5, 10, 15, 30, 60, 120, 300], values: (_, at) => at.map(offset)},
      {...axis, size: 46, space: 30, values: (_, at) => at.map(compact.format)},
    ],
    series: [{}, ...series],
    hooks: {setSeries: [showPressed]},
  }, [[], ...series.map(() => [])], element);
  makeLegendButtons(plot);
  new ResizeObserver(() => plot.setSize({width: element.clientWidth, height})).observe(element);
  darkScheme.addEventListener('change', () => plot.redraw(false));
  return (from, to, data) => {
    span = [from, to];
    plot.setData(data);
  };
}
