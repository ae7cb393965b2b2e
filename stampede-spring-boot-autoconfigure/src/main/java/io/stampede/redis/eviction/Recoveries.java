package io.stampede.redis.eviction;

import io.stampede.core.concurrent.Time;
import io.stampede.redis.client.RedisContext;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Holds the {@link Recovery} of each partition, and logs once what all of them find. It has no lock. */
public final class Recoveries {

    private static final Log log = LogFactory.getLog(Recoveries.class);

    private final List<Recovery> partitions;
    private final AtomicReference<Set<String>> lastLogged = new AtomicReference<>(Set.of());

    public Recoveries(
            RedisContext redis,
            Evictions evictions,
            List<NearCacheLease> leases,
            EvictedCaches evictedCaches,
            OutageTtl outageTtl,
            Time time) {
        partitions = IntStream.range(0, leases.size())
                .mapToObj(partition -> new Recovery(
                        leases.get(partition),
                        evictedCaches,
                        partition,
                        evictions,
                        this::logAbsent,
                        redis.commands().clock(partition),
                        outageTtl,
                        time))
                .toList();
    }

    public Recovery of(int partition) {
        return partitions.get(partition);
    }


    private void logAbsent(RollCall.Absent absent) {
        Set<String> nodes = Set.copyOf(absent.nodes());
        if (lastLogged.getAndSet(nodes).containsAll(nodes)) {
            return;
        }
        log.warn(
                absent.inOutage()
                        ? "Evictions may be lost, because the nodes " + nodes
                                + " are missing after an outage, a failover or"
                                + " a time when no node was running. The caches that something evicts are being cleared."
                        : "The nodes " + nodes + " have been silent for 15 s without leaving the fleet, so their last"
                                + " evictions may be lost. For some minutes, the caches that something evicts load their"
                                + " values again more often, with spare permits.");
    }
}
