package io.stampede.store;

import java.util.List;

/** Where an entry belongs in its cache: its key, and the groups whose eviction takes it along. */
public record Address(Object key, List<String> groups) {}
