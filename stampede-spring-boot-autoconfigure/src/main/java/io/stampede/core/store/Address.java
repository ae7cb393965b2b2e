package io.stampede.core.store;

import java.util.List;

/**
 * An entry's key, and the groups that it belongs to, such as its cache and its tags. Evicting a group evicts the entry.
 */
public record Address(Object key, List<String> groups) {}
