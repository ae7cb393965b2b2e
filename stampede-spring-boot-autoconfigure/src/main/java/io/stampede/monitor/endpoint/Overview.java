package io.stampede.monitor.endpoint;

import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.core.policy.Limits;
import io.stampede.core.policy.Rate;
import io.stampede.core.store.Backend;
import io.stampede.monitor.fleet.Merged;
import io.stampede.monitor.fleet.Merged.Rule;
import io.stampede.monitor.stats.Forecast;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The answer to {@code GET /actuator/stampede}: a node's caches and upstreams, and its view of Redis.
 *
 * @param otherCaches the caches that Spring still runs
 */
record Overview(
        @Merged(Rule.FIRST) Node node,
        List<CacheReport> caches,
        List<UpstreamReport> upstreams,
        @Merged(Rule.FIRST) RedisReport redis,
        List<OtherCache> otherCaches) {

    /**
     * @param id changes with each start
     * @param process the process id and host
     * @param port that of the application's web server, if it runs one of its own
     */
    record Node(String id, String process, @Nullable Integer port) {}

    /**
     * {@code concurrency} is the limit for all nodes. {@code running}, {@code queued} and {@code rejected} count only
     * this node's loads.
     *
     * @param automatic whether {@code concurrency} was found from the load times, and not declared
     * @param congested whether the upstream has lately shown that it can take no more than an automatic concurrency
     * @param shared whether the nodes share the budget through Redis. If not, each has one of its own.
     */
    record UpstreamReport(
            @Merged(Rule.IDENTITY) String name,
            @Merged(Rule.SUM_UNLESS_SHARED) int concurrency,
            boolean automatic,
            boolean congested,
            @Merged(Rule.SHARED) boolean shared,
            @Nullable String rate,
            @Merged(Rule.FIRST) int queue,
            int running,
            int queued,
            long rejected,
            List<String> caches,
            Forecast.Due due) {

        static UpstreamReport of(Upstream upstream, CacheGroup group) {
            Limits limits = upstream.limits();
            Rate rate = limits.rate();
            return new UpstreamReport(
                    upstream.name(),
                    limits.concurrency(),
                    limits.automatic(),
                    upstream.isCongested(),
                    group.isShared(),
                    rate == null ? null : rate.loads() + "/" + rate.period().toMillis() + "ms",
                    limits.queue(),
                    upstream.budget().running(),
                    upstream.budget().queued(),
                    upstream.rejected(),
                    group.caches().stream().map(NamedCache::name).toList(),
                    group.due());
        }
    }

    record RedisReport(String state, int evictionsAwaitingReplay, int nodes, long outages, boolean servesNearCopies) {

        static RedisReport of(Backend.@Nullable Status status) {
            return status == null
                    ? new RedisReport("UNUSED", 0, 1, 0, false)
                    : new RedisReport(
                            status.state().name(),
                            status.awaitingReplay(),
                            status.nodes(),
                            status.outages(),
                            status.servesNearCopies());
        }
    }
}
