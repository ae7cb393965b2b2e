'use strict';

// The node picker and the table of nodes. They appear once an answer has more than one node. This file comes before
// dashboard.js, and uses its helpers only when that calls it.

const picker = document.getElementById('node-picker');

/** The picked node is kept in the page's address, so that it outlasts a reload. */
const pickedId = () => new URLSearchParams(location.hash.slice(1)).get('node') ?? '';

picker.addEventListener('change', () => history.replaceState(null, '',
  location.href.split('#')[0] + (picker.value && '#node=' + encodeURIComponent(picker.value))));

/** What to add to the query, so that the answer is for the node that the operator has picked. */
function pickedNode() {
  return pickedId() ? '&node=' + encodeURIComponent(pickedId()) : '';
}

/** The nodes of a fleet answer at most every 3 s, however often they are asked, so the page need not rest for long. */
const isShared = ({fleet}) => fleet?.answered > 1;

/** The name of each node, by its id. A missing node is named only by the nodes that once had an answer from it. */
const nodeNames = new Map();
const nameOf = id => nodeNames.get(id) ?? id;
const byName = (one, other) => nameOf(one).localeCompare(nameOf(other), 'en', {numeric: true});

function rememberNodes({nodes}) {
  nodes.filter(node => node.process).forEach(node => nodeNames.set(node.id, node.name ?? node.process));
}

function namesOf(ids) {
  const more = ids.length > 3 ? ` and ${ids.length - 3} more` : '';
  return [...ids].sort(byName).slice(0, 3).map(nameOf).join(', ') + more;
}

let lastReached = -Infinity;

/**
 * Behind a load balancer, a node that is cut off from Redis gives some of the answers, and knows only itself. While
 * other nodes still answer for the fleet, the page asks again, so that it does not jump between the two views.
 */
function prefersAnotherNode({fleet}) {
  if (fleet.reached !== false) lastReached = performance.now();
  return fleet.reached === false && fleet.nodes > 1 && performance.now() - lastReached < LIVE_MILLIS;
}

/** Replaces the options only if they differ, since that would close the list while it is open. */
function offer(ids) {
  const offered = [...new Set([...ids, pickedId()])].filter(Boolean).sort(byName);
  const options = [new Option('All nodes', ''), ...offered.map(id => new Option(plain(nameOf(id)), id))];
  const summary = all => [...all].map(option => option.value + option.text).join();
  if (summary(options) !== summary(picker.options)) picker.replaceChildren(...options);
  if (picker.value !== pickedId()) picker.value = pickedId();
}

function showFleet({overview, fleet, nodes, picked}) {
  if (fleet.nodes > 1 || pickedId()) document.body.classList.add('fleet');
  const isFleet = document.body.classList.contains('fleet');
  write(byId('node'),
    isFleet && !picked ? `${fleet.answered} of ${fleet.nodes} nodes` : 'node ' + nameOf(overview.node.id));
  if (!isFleet) return;
  const sorted = [...nodes].sort((one, other) => byName(one.id, other.id));
  const answered = sorted.filter(node => node.status === 'ANSWERED').map(node => node.id);
  const missing = sorted.filter(node => node.status !== 'ANSWERED');
  offer(answered);
  picker.hidden = byId('fleet').hidden = false;
  byId('node').classList.toggle('incomplete', !fleet.complete && !picked);
  const gaps = picked ? [] : [
    fleet.message,
    ...missing.slice(0, 3).map(node => `${nameOf(node.id)}: ${node.message}`),
    pickedId() && !answered.includes(pickedId()) && 'The node that you picked is not in these figures.',
  ].filter(Boolean);
  byId('fleet-gaps').hidden = gaps.length === 0;
  write(byId('fleet-gaps'), gaps.join(' '));
  table('nodes', sorted.map(node => [
    nameOf(node.id), node.status.toLowerCase().replace('_', ' '), node.redis?.state.toLowerCase() ?? '–',
    ...[node.entries, node.readsPerSecond, node.hits, node.staleHits, node.coalesced, node.misses, node.rejected,
      node.loads, node.failures].map(count),
    node.advice?.join(', ') || '–',
  ]));
}
