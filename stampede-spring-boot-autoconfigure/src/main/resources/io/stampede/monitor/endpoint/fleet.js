'use strict';

// The node picker and the table of nodes. They appear once an answer has more than one node. This file comes before
// dashboard.js, and uses its helpers only when that calls it.

const picker = Object.assign(document.createElement('select'), {id: 'node-picker', ariaLabel: 'Node', hidden: true});

/** What to add to the query, so that the answer is for the node that the operator has picked. */
function pickedNode() {
  return picker.value ? '&node=' + encodeURIComponent(picker.value) : '';
}

/** The nodes of a fleet answer at most every 3 s, however often they are asked, so the page need not rest for long. */
const isShared = ({fleet}) => fleet?.answered > 1;

function addFleetElements() {
  byId('node').after(picker);
  byId('gone').after(Object.assign(element('p', '', 'banner'), {id: 'fleet-gaps', role: 'status'}));
  const nodes = Object.assign(element('table', ''), {id: 'nodes'});
  nodes.createTHead().insertRow().append(
    ...['Node', 'Process', 'Status', 'Redis', 'Entries', 'Reads/s', 'Hits', 'Misses', 'Loads', 'Failures', 'Advice']
      .map(title => element('th', title, ['Process', 'Advice'].includes(title) ? 'words' : '')));
  nodes.createTBody();
  const scrolls = element('div', '', 'scrolls');
  scrolls.append(nodes);
  const card = Object.assign(element('section', '', 'card'), {id: 'fleet'});
  card.append(element('h2', 'Nodes'), Object.assign(element('p', ''), {id: 'no-nodes'}), scrolls);
  document.querySelector('main').append(card);
}

const nameOf = node => node.process ? `${node.process} (${node.id.slice(0, 6)})` : node.id;

/** Replaces the options only if they differ, since that would close the list while it is open. */
function offer(nodes) {
  const options = [new Option('All nodes', ''), ...nodes.map(node => new Option(nameOf(node), node.id))];
  if (options.map(option => option.value).join() !== [...picker.options].map(option => option.value).join()) {
    const picked = picker.value;
    picker.replaceChildren(...options);
    picker.value = nodes.some(node => node.id === picked) ? picked : '';
  }
}

function showFleet({fleet, nodes, picked}) {
  if (!fleet || (fleet.nodes < 2 && !byId('fleet'))) return;
  if (!byId('fleet')) addFleetElements();
  // Behind a load balancer another node comes first in each answer.
  const sorted = [...nodes].sort((one, other) => one.id.localeCompare(other.id));
  const answered = sorted.filter(node => node.status === 'ANSWERED');
  const missing = sorted.filter(node => node.status !== 'ANSWERED');
  offer(answered);
  picker.hidden = false;
  if (!picked) byId('node').textContent = `${fleet.answered} of ${fleet.nodes} nodes`;
  byId('fleet-gaps').hidden = fleet.complete || picked != null;
  byId('fleet-gaps').textContent =
    [fleet.message, ...missing.slice(0, 3).map(node => `${nameOf(node)}: ${node.message}`)].join(' ');
  table('nodes', sorted.map(node => [
    node.id, node.process ?? '–', node.status.toLowerCase().replace('_', ' '), node.redis?.state.toLowerCase() ?? '–',
    ...[node.entries, node.readsPerSecond, node.hits, node.misses, node.loads, node.failures]
      .map(figure => figure == null ? '–' : count(figure)),
    node.advice?.join(', ') || '–',
  ]));
}
