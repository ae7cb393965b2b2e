'use strict';

// The caches that Spring still runs. Whatever comes from the application goes in through textContent.

let shownOtherCaches = null;

function otherCache(cache) {
  const root = byId('other-cache-template').content.firstElementChild.cloneNode(true);
  const part = name => root.querySelector('.' + name);
  part('name').textContent = cache.name;
  part('pill').textContent = cache.adoptable ? 'Can be adopted' : 'Cannot be adopted yet';
  part('pill').dataset.state = cache.adoptable ? 'adoptable' : 'blocked';
  part('methods').append(...cache.methods.map(method => element('li', method)));
  part('obstacles').append(...cache.obstacles.map(obstacle => element('li', obstacle)));
  part('companions').hidden = cache.companions.length === 0;
  part('companions').textContent = `It shares methods with ${cache.companions.join(', ')}, so these lines adopt them all.`;
  part('yaml').textContent = cache.yaml;
  part('properties').textContent = cache.properties;
  return root;
}

/** Draws the list only when it changes, so that an entry stays open and its lines can be selected. */
function showOtherCaches(caches) {
  const text = JSON.stringify(caches);
  if (text === shownOtherCaches) return;
  shownOtherCaches = text;
  byId('other-caches').hidden = caches.length === 0;
  byId('other-cache-list').replaceChildren(...caches.map(otherCache));
}
