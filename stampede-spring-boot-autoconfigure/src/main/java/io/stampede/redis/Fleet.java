package io.stampede.redis;

import java.util.List;

/** What all of a node's Redis stores share. There is one trust for each partition. */
record Fleet(Link link, Layout layout, Leases leases, List<Trust> trusts, NearMemory memory) {}
