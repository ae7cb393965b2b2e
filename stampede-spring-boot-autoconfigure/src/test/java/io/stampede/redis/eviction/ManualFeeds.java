package io.stampede.redis.eviction;

import io.stampede.core.store.Change;
import io.stampede.fixture.ManualTime;
import io.stampede.redis.partition.Partitions;
import io.stampede.redis.protocol.HeartbeatReply;
import io.stampede.redis.protocol.HeartbeatRequest.FeedPart;
import io.stampede.redis.protocol.InvalidationMessage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** One node's running feeds in fake time. The test answers their heartbeats. */
final class ManualFeeds implements EvictionFeed.Follower {

    static final int MOST_TICKS = 3;

    final ManualTime time = new ManualTime();
    final List<Change> nearCacheChanges = new ArrayList<>();
    final Partitions partitions;
    final LocalLeases leases;
    boolean listening = true;
    int hurried;

    private final List<EvictionFeed> feeds;

    ManualFeeds(int count, Duration outageTtl) {
        partitions = new Partitions(count, List::of, time);
        leases = new LocalLeases(partitions, MOST_TICKS, time);
        feeds = IntStream.range(0, count)
                .mapToObj(
                        each -> new EvictionFeed(each, outageTtl, this, leases, () -> listening, () -> hurried++, time))
                .toList();
        leases.start();
        feeds.forEach(EvictionFeed::start);
    }

    EvictionFeed feed(int partition) {
        return feeds.get(partition);
    }

    Heartbeat send(int partition) {
        return new Heartbeat(feed(partition).begin(listening));
    }

    @Override
    public void catchUp(InvalidationMessage message) {
        nearCacheChanges.addAll(message.changes());
        leases.apply(message.changes());
    }

    @Override
    public void dropCopies(String group) {
        nearCacheChanges.add(new Change.EvictGroup(group));
    }

    final class Heartbeat {

        final long sent = time.now();

        private final EvictionFeed.FeedExchange exchange;
        private long unverifiedSince;
        private String log = "";
        private String subjects = "";

        private Heartbeat(EvictionFeed.FeedExchange exchange) {
            this.exchange = exchange;
        }

        FeedPart request() {
            return exchange.request();
        }

        Heartbeat inDoubt() {
            unverifiedSince = 1;
            return this;
        }

        Heartbeat withLog(String messages) {
            log = messages;
            return this;
        }

        Heartbeat naming(String evictedSubjects) {
            subjects = evictedSubjects;
            return this;
        }

        void answer(String epoch, long evictions) {
            exchange.answered(
                    new HeartbeatReply(
                            1,
                            sent,
                            time.now(),
                            epoch,
                            evictions,
                            0,
                            0,
                            unverifiedSince,
                            log,
                            "",
                            subjects,
                            1,
                            List.of(),
                            List.of()),
                    true);
        }
    }
}
