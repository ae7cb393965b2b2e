package io.stampede.faults;

import static org.awaitility.Awaitility.await;

import io.stampede.fixture.Node;
import io.stampede.testing.RedisServer;
import java.time.Duration;

/** Watches the heartbeats that reach one roster. */
record Heartbeats(RedisServer redis, String roster) {

    /** Returns just after a heartbeat, when the node has a lease. */
    void makeIdle(Node node, NodeClock clock) {
        nextGap(node);
        clock.skip(Duration.ofSeconds(31));
        await("heartbeats are rare").atMost(Duration.ofSeconds(30)).until(() -> nextGap(node) >= 2_500_000);
    }

    long nextGap(Node node) {
        long last = lastSeen(node);
        return nextHeartbeat(node, last) - last;
    }

    /** When Redis last had a heartbeat from the node, in microseconds. */
    private long lastSeen(Node node) {
        String record = redis.cli("HGET", roster, "n:" + node.redis().node());
        return record.isEmpty() ? 0 : Long.parseLong(record.substring(record.indexOf(' ') + 1));
    }

    private long nextHeartbeat(Node node, long after) {
        return await().pollInterval(Duration.ofMillis(50)).until(() -> lastSeen(node), seen -> seen > after);
    }
}
