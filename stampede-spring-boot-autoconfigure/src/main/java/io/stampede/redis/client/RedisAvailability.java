package io.stampede.redis.client;

import io.stampede.concurrent.Futures;
import io.stampede.concurrent.Time;
import io.stampede.store.Backend.State;
import io.stampede.store.Store;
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
public final class RedisAvailability {

    private static final Log log = LogFactory.getLog(RedisAvailability.class);
    private static final int BEATS_TO_OUTAGE = 2;
    private static final long RECOVERY = Duration.ofSeconds(1).toNanos();

    /** A roster that Redis has lost is short of nodes for a while, and a share worked out from it would be too large. */
    private static final long ROSTER_REFILL = Duration.ofSeconds(2).toNanos();

    private static final long QUIET_AFTER_WARNING = Duration.ofMinutes(1).toNanos();

    private final String node = token();
    private final CommandExecutor commands;
    private final Time time;
    private volatile State state = State.DOWN;

    /** Counts the changes between online (even) and offline (odd). */
    private volatile long connectionEpoch = 1;

    private volatile int nodes = 1;
    private volatile long outages;
    private volatile long recoveredAt = Long.MIN_VALUE;
    private boolean inOutage;
    private int failedBeats;
    private long reachedAt;
    private long nodesSeenAt;
    private long nextWarning = Long.MIN_VALUE;
    private String lastFailure = "";

    public RedisAvailability(CommandExecutor commands, Time time) {
        this.commands = commands;
        this.time = time;
    }

    public static String token() {
        return HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    }

    /** Sends a command, and goes offline if it fails. */
    public CompletableFuture<Reply> call(Command command) {
        return commands.send(command, 1).whenComplete((reply, failure) -> {
            if (failure != null) {
                goOffline(failure);
            }
        });
    }

    /** Sends one command for each partition that some items are in, and reads each reply with its items. */
    public <T> CompletableFuture<Void> callEach(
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

    public synchronized void goOffline(Throwable cause) {
        if (isOnline()) {
            lastFailure = describe(cause);
            connectionEpoch++;
        }
    }

    /** Answers whether the link is down, so that its connection is not worth keeping */
    public synchronized boolean beatFailed(Throwable cause) {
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
    public synchronized void reached() {
        if (state == State.DOWN) {
            state = State.RECOVERING;
            reachedAt = time.now();
        }
    }

    /** Redis has answered a heartbeat, and has confirmed every eviction. */
    public synchronized void beatSucceeded(int nodesSeen) {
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
        connectionEpoch = connectionEpoch + connectionEpoch % 2;
    }

    /** Goes offline on purpose, which is no outage. */
    public synchronized void stop() {
        state = State.DOWN;
        connectionEpoch = connectionEpoch | 1;
    }

    private static String describe(Throwable cause) {
        return NestedExceptionUtils.getMostSpecificCause(cause).toString();
    }

    public boolean isOnline() {
        return connectionEpoch % 2 == 0;
    }

    /** Stays the same for as long as the node stays online, or stays offline. */
    public long connectionEpoch() {
        return connectionEpoch;
    }

    public boolean isReachable() {
        return state != State.DOWN;
    }

    public boolean recoveredWithin(long nanos) {
        return recoveredAt > time.now() - nanos;
    }

    /** Whether a command has failed, and no heartbeat has yet told if that is an outage. */
    public synchronized boolean isDegraded() {
        return state == State.UP && !isOnline();
    }

    /** UP only while online. */
    public synchronized State state() {
        return isDegraded() ? State.RECOVERING : state;
    }

    public String node() {
        return node;
    }

    /** How many nodes there were when this one was last online. */
    public int nodes() {
        return nodes;
    }

    public long outages() {
        return outages;
    }

    public CommandExecutor commands() {
        return commands;
    }

    /** The start of a transaction on Redis's clock. One that nobody saw begin may be as old as this link. */
    public long since(int partition, long began) {
        ServerClock clock = commands.clock(partition);
        return began == Store.UNKNOWN_START ? clock.firstSeen() : clock.at(began);
    }
}
