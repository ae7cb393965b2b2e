package io.stampede.redis.client;

import io.stampede.core.concurrent.Time;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Keeps this node subscribed to its channels. Every heartbeat publishes a ping to the node, and a subscription that
 * stops delivering pings is replaced. No result depends on it: without a subscription the node gets no near-cache
 * lease, so reads go to Redis, and waiters poll.
 *
 * <p>The monitor covers the timing of retries. Those of the {@link Reconnector} and the driver are taken inside it.
 */
public final class Subscriber {

    private static final Log log = LogFactory.getLog(Subscriber.class);
    private static final long SILENCE = Duration.ofMillis(700).toNanos();
    private static final Duration LONGEST_RETRY = Duration.ofSeconds(20);
    private static final int TRIES_BEFORE_NOTICE = 4;

    private final Reconnector<RedisDriver.Subscription> subscription;
    private final CommandExecutor commands;
    private final Time time;
    private final AtomicBoolean wantsPing = new AtomicBoolean();
    private volatile long lastPing = Long.MIN_VALUE;
    private volatile long longInterval;
    private volatile long longIntervalUntil = Long.MIN_VALUE;

    // The monitor covers these.
    private final Backoff retries;
    private int tries;
    private boolean missedPing;

    public Subscriber(
            RedisDriver driver,
            CommandExecutor commands,
            Supplier<List<String>> channels,
            Consumer<String> messages,
            Time time,
            DoubleSupplier random) {
        retries = new Backoff(Duration.ofNanos(SILENCE), LONGEST_RETRY, time, random);
        this.commands = commands;
        this.time = time;
        subscription = new Reconnector<>(
                () -> driver.subscribe(
                        channels.get(),
                        message -> {
                            if (message.equals("P")) {
                                lastPing = time.now();
                            } else {
                                messages.accept(message);
                            }
                        },
                        () -> wantsPing.set(true)),
                RedisDriver.Subscription::end,
                driver.newConnectThreads(),
                Backoff.forConnections(time, random),
                time);
    }

    /**
     * Publishes a reply to a message, on the subscribed connection if the client allows it. That wakes no second
     * thread, and the reply cannot queue behind a large value on the connection for commands.
     *
     * <p>Redis answers each such PUBLISH, though nobody needs the answer. {@code CLIENT REPLY SKIP} would save Redis a
     * third of its work for an eviction, but it is not used: Lettuce keeps a command that gets no answer in memory for
     * ever.
     */
    public void reply(String channel, String message) {
        RedisDriver.Subscription open = subscription.current();
        Runnable onCommandConnection = () -> commands.publish(channel, message);
        if (open == null) {
            onCommandConnection.run();
        } else {
            open.publish(channel, message, onCommandConnection);
        }
    }

    public boolean isListening() {
        long now = time.now();
        return lastPing > now - SILENCE - (now < longIntervalUntil ? longInterval : 0);
    }

    /** Allows for a longer time between pings, until a moment after the last call of this. */
    public void expectPingsEvery(long nanos) {
        longInterval = nanos;
        longIntervalUntil = time.now() + SILENCE;
    }

    /**
     * Is called after a heartbeat that sent a ping. It subscribes anew if pings are not arriving, and while that does
     * not help, the time between tries doubles. The first ping after a stall may still be on its way, so one miss is
     * forgiven.
     */
    public synchronized void check() {
        if (isListening()) {
            forgetTries();
        } else if (!missedPing && subscription.current() != null) {
            missedPing = true;
        } else if (retries.isDue()) {
            if (++tries == TRIES_BEFORE_NOTICE) {
                log.info("Redis delivers no messages to this node, so it keeps no near copies and its waiters poll."
                        + " If an ACL is the cause, allow the channels under stampede.redis.key-prefix.");
            }
            retries.attempted();
            subscription.drop();
            subscription.connect().thenRun(() -> wantsPing.set(true));
        }
    }

    /**
     * Returns true once after each new subscription, and after a gap in one. The heartbeat then runs early. Its ping proves
     * that the subscription works, and its answer makes up for a missed request from a new primary.
     */
    public boolean wantsPing() {
        return wantsPing.get() && wantsPing.getAndSet(false);
    }

    public CompletableFuture<Boolean> attemptEnded() {
        return subscription.attemptEnded();
    }

    public synchronized void stop() {
        subscription.drop();
        lastPing = Long.MIN_VALUE;
        forgetTries();
    }

    private void forgetTries() {
        retries.reset();
        tries = 0;
        missedPing = false;
    }
}
