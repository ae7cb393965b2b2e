package io.stampede.redis.client;

import io.stampede.concurrent.Time;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * This node's subscription. Every heartbeat sends it a ping, and one that stops hearing them is replaced. Nothing's
 * correctness rests on it: without it, reads go to Redis and waiters poll.
 */
public final class Subscriber {

    private static final Log log = LogFactory.getLog(Subscriber.class);
    private static final long SILENCE = Duration.ofMillis(700).toNanos();
    private static final long LONGEST_RETRY = Duration.ofSeconds(30).toNanos();

    private final Reconnector<RedisDriver.Subscription> subscription;
    private final CommandExecutor commands;
    private final Time time;
    private final AtomicBoolean unproved = new AtomicBoolean();
    private volatile long lastPing = Long.MIN_VALUE;

    // The monitor covers these.
    private long nextTry = Long.MIN_VALUE;
    private long retry = SILENCE;

    public Subscriber(
            RedisDriver driver, CommandExecutor commands, List<String> channels, Consumer<String> messages, Time time) {
        this.commands = commands;
        this.time = time;
        subscription = new Reconnector<>(
                () -> driver.subscribe(channels, message -> {
                    if (message.equals("P")) {
                        lastPing = time.now();
                    } else {
                        messages.accept(message);
                    }
                }),
                RedisDriver.Subscription::end,
                time);
    }

    /** Publishes where a message has just come in, if that is allowed: no other thread need wake, and no large value is ahead. */
    public void answer(String channel, String message) {
        RedisDriver.Subscription open = subscription.current();
        Runnable byLine = () -> commands.publish(channel, message);
        if (open == null) {
            byLine.run();
        } else {
            open.publish(channel, message, byLine);
        }
    }

    public boolean isListening() {
        return lastPing > time.now() - SILENCE;
    }

    /** Subscribes anew if pings are not arriving, ever more slowly while that does not help. */
    public synchronized void check() {
        if (isListening()) {
            retry = SILENCE;
        } else if (time.now() >= nextTry) {
            if (retry == 8 * SILENCE) {
                log.info("Redis delivers no messages to this node, so it keeps no near copies and its waiters poll."
                        + " If an ACL is the cause, allow the channels under stampede.redis.key-prefix.");
            }
            nextTry = time.now() + retry;
            retry = Math.min(2 * retry, LONGEST_RETRY);
            subscription.drop();
            subscription.connect().thenRun(() -> unproved.set(true));
        }
    }

    /** True once after each subscription has opened, so that it need not wait for the next heartbeat to prove itself. */
    public boolean wantsPing() {
        return unproved.get() && unproved.getAndSet(false);
    }

    public CompletableFuture<Boolean> settled() {
        return subscription.settled();
    }

    public synchronized void stop() {
        subscription.drop();
        lastPing = Long.MIN_VALUE;
        nextTry = Long.MIN_VALUE;
        retry = SILENCE;
    }
}
