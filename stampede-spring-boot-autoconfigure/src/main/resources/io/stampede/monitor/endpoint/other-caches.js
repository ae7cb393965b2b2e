'use strict';

// The caches that Spring still runs. Whatever comes from the application goes in through textContent.

let shownOtherCaches = null;

function otherCache(cache) {
  const root = byId('other-cache-template').content.firstElementChild.cloneNode(true);
  const part = name => root.querySelector('.' + name);
  part('name').textContent = cache.name;
  part('methods').append(...cache.methods.map(method => element('li', method)));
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
