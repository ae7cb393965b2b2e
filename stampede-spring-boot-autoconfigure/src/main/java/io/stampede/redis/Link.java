package io.stampede.redis;

import io.stampede.engine.Backend.State;
import io.stampede.engine.Futures;
import io.stampede.engine.Time;
import io.stampede.engine.Transaction;
import io.stampede.redis.wire.Command;
import io.stampede.redis.wire.Line;
import io.stampede.redis.wire.Reply;
import io.stampede.redis.wire.ServerClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.ToIntFunction;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.core.NestedExceptionUtils;

/**
 * Whether this node can rely on Redis.
 *
 * <pre>
 * UP --a command fails--&gt; UP but offline --a heartbeat succeeds--&gt; UP
 *                          \--two heartbeats fail--&gt; DOWN --one succeeds--&gt; RECOVERING --a second later--&gt; UP
 * </pre>
 *
 * While offline, reads and loads do without Redis. Evictions are still tried unless the link is DOWN. RECOVERING gives
 * the other nodes time to replay theirs. The monitor covers the transitions.
 */
final class Link {

    private static final Log log = LogFactory.getLog(Link.class);
    private static final int BEATS_TO_OUTAGE = 2;
    private static final long RECOVERY = Duration.ofSeconds(1).toNanos();

    /** A roster that Redis has lost is short of nodes for a while, and a share worked out from it would be too large. */
    private static final long ROSTER_REFILL = Duration.ofSeconds(2).toNanos();

    private static final long QUIET_AFTER_WARNING = Duration.ofMinutes(1).toNanos();

    private final String node = token();
    private final Line line;
    private final Time time;
    private volatile State state = State.DOWN;

    /** Counts the changes between online (even) and offline (odd). */
    private volatile long spell = 1;

    private volatile int nodes = 1;
    private volatile long outages;
    private volatile long recoveredAt = Long.MIN_VALUE;
    private boolean inOutage;
    private int failedBeats;
    private long reachedAt;
    private long nodesSeenAt;
    private long nextWarning = Long.MIN_VALUE;
    private String lastFailure = "";

    Link(Line line, Time time) {
        this.line = line;
        this.time = time;
    }

    static String token() {
        return HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    }

    /** Sends a command, and goes offline if it fails. */
    CompletableFuture<Reply> call(Command command) {
        return line.send(command, 1).whenComplete((reply, failure) -> {
            if (failure != null) {
                goOffline(failure);
            }
        });
    }

    /** Sends one command for each partition that some items are in, and reads each reply with its items. */
    <T> CompletableFuture<Void> callEach(
            List<T> items,
            ToIntFunction<T> partition,
            BiFunction<Integer, List<T>, Command> command,
            BiConsumer<List<T>, Reply> reader) {
        Map<Integer, List<T>> parts = new TreeMap<>();
        items.forEach(item -> parts.computeIfAbsent(partition.applyAsInt(item), unused -> new ArrayList<>())
                .add(item));
        List<CompletableFuture<?>> calls = new ArrayList<>();
        parts.forEach((index, part) ->
                calls.add(call(command.apply(index, part)).thenAccept(reply -> reader.accept(part, reply))));
        return Futures.all(calls);
    }

    synchronized void goOffline(Throwable cause) {
        if (isOnline()) {
            lastFailure = describe(cause);
            spell++;
        }
    }

    /** Answers whether the link is down, so that its connection is not worth keeping */
    synchronized boolean beatFailed(Throwable cause) {
        goOffline(cause);
        if (++failedBeats >= BEATS_TO_OUTAGE || state != State.UP) {
            state = State.DOWN;
            if (!inOutage) {
                inOutage = true;
                outages = outages + 1;
                log.warn("Redis is out (" + describe(cause) + "). This node caches alone, within its share of each"
                        + " budget, and will replay its evictions.");
            }
        }
        return state == State.DOWN;
    }

    /** Redis has answered a heartbeat. */
    synchronized void reached() {
        if (state == State.DOWN) {
            state = State.RECOVERING;
            reachedAt = time.now();
        }
    }

    /** Redis has answered a heartbeat, and has confirmed every eviction. */
    synchronized void beatSucceeded(int nodesSeen) {
        failedBeats = 0;
        if (inOutage && time.now() - reachedAt < RECOVERY) {
            return;
        }
        if (inOutage) {
            inOutage = false;
            recoveredAt = time.now();
            log.info("Redis is back. Evictions have been replayed, and entries are shared again.");
        } else if (state == State.UP && !isOnline() && time.now() >= nextWarning) {
            nextWarning = time.now() + QUIET_AFTER_WARNING;
            log.info("A Redis command failed (" + lastFailure + "), so this node cached alone for a moment.");
        }
        if (nodesSeen >= nodes || time.now() - nodesSeenAt > ROSTER_REFILL) {
            nodes = Math.max(1, nodesSeen);
            nodesSeenAt = time.now();
        }
        state = State.UP;
        spell = spell + spell % 2;
    }

    /** Goes offline on purpose, which is no outage. */
    synchronized void stop() {
        state = State.DOWN;
        spell = spell | 1;
    }

    private static String describe(Throwable cause) {
        return NestedExceptionUtils.getMostSpecificCause(cause).toString();
    }

    boolean isOnline() {
        return spell % 2 == 0;
    }

    /** Stays the same for as long as the node stays online, or stays offline. */
    long spell() {
        return spell;
    }

    boolean isReachable() {
        return state != State.DOWN;
    }

    boolean recoveredWithin(long nanos) {
        return recoveredAt > time.now() - nanos;
    }

    /** Whether a command has failed, and no heartbeat has yet told if that is an outage. */
    synchronized boolean hasStumbled() {
        return state == State.UP && !isOnline();
    }

    /** UP only while online. */
    synchronized State state() {
        return hasStumbled() ? State.RECOVERING : state;
    }

    String node() {
        return node;
    }

    /** How many nodes there were when this one was last online. */
    int nodes() {
        return nodes;
    }

    long outages() {
        return outages;
    }

    Line line() {
        return line;
    }

    /** The start of a transaction on Redis's clock. One that nobody saw begin may be as old as this link. */
    long since(int partition, long began) {
        ServerClock clock = line.clock(partition);
        return began == Transaction.UNKNOWN_START ? clock.firstSeen() : clock.at(began);
    }
}
