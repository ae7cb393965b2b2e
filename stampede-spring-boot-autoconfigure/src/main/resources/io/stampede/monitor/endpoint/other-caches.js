'use strict';

// The caches that Spring still runs. Whatever comes from the application goes in through textContent.

let shownOtherCaches = null;

function otherCache(cache) {
  const root = byId('other-cache-template').content.firstElementChild.cloneNode(true);
  const part = name => root.querySelector('.' + name);
  part('name').textContent = plain(cache.name);
  part('where').textContent = plain(cache.where);
  part('methods').append(...cache.methods.map(method => element('li', method)));
  for (const format of ['yaml', 'properties']) selectOnFocus(part(format)).textContent = cache[format];
  return root;
}

/** Draws the list only when it changes, so that an entry stays open and its lines can be selected. */
function showOtherCaches(reported) {
  const caches = reported.map(({nodes, ...cache}) => ({...cache, where: nodes ? 'not adopted on ' + namesOf(nodes) : ''}));
  const text = JSON.stringify(caches);
  if (text === shownOtherCaches) return;
  shownOtherCaches = text;
  byId('other-caches').hidden = caches.length === 0;
  byId('other-cache-list').replaceChildren(...caches.map(otherCache));
}
