package io.stampede.redis;

import io.stampede.core.concurrent.Entropy;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.SetupException;
import io.stampede.redis.client.Tokens;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Makes a node join the fleet and leave it, and drives the node's parts from one timer in between. */
final class Membership {

    private static final Log log = LogFactory.getLog(Membership.class);

    private final NodeParts parts;
    private final Duration timeout;
    private final Time time;
    private final Lifecycle lifecycle = new Lifecycle(this::joinFleet, this::leaveFleet);

    /** It is drawn at each start, because all processes that are restored from a checkpoint share what came before. */
    private volatile String node = "";

    private volatile boolean startsOnUse;
    private volatile boolean hasStarted;
    private volatile Optional<SetupException> refusal = Optional.empty();

    /** Only a start or a stop touches these, and {@link #lifecycle} runs one at a time. */
    private List<Future<?>> timers = List.of();

    Membership(RedisConnectionFactory factory, RedisSettings settings, Time time) {
        this.time = time;
        timeout = settings.timeout();
        parts = new NodeParts(factory, settings, () -> node, this::used, time);
    }

    NodeParts parts() {
        return parts;
    }

    /** Whether the node was in the fleet, and is no longer. */
    boolean hasLeft() {
        return lifecycle.isStopped() && !node.isEmpty();
    }

    void start() {
        lifecycle.start();
        startsOnUse = false;
        refusal.or(parts.partitionCheck::atStart).ifPresent(problem -> {
            stop();
            throw problem;
        });
        hasStarted = true;
    }

    boolean hasStarted() {
        return hasStarted;
    }

    void startOnUse() {
        startsOnUse = true;
    }

    void used() {
        if (startsOnUse) {
            lifecycle.startUnlessStopped();
        }
        parts.activity.used();
    }

    void stop() {
        lifecycle.stop();
    }

    private CompletableFuture<?> joinFleet() {
        Entropy.renew();
        node = Tokens.random();
        log.info("The name of this node in its fleet is " + node + ".");
        parts.activity.used();
        parts.localLeases.start();
        CompletableFuture<Boolean> goesOn = new CompletableFuture<>();
        parts.availability.warnOnlyIf(goesOn);
        CompletableFuture<?> firstHeartbeat = parts.heartbeat.start();
        timers = List.of(
                time.every(parts.redis.commands().tickLength().toNanos(), this::tick),
                time.every(Duration.ofSeconds(1).toNanos(), parts.nearCache::sweep),
                time.every(EntryToucher.TICK.toNanos(), parts.toucher::tick),
                time.every(Duration.ofSeconds(1).toNanos(), parts.activity::lookForHits));
        return CompletableFuture.allOf(firstHeartbeat, parts.check.run().thenAccept(found -> {
            refusal = found;
            goesOn.complete(found.isEmpty());
        }));
    }

    /** The timers run until the end, because they are what makes the last commands time out. */
    private void leaveFleet() {
        parts.localLeases.stop();
        List<CompletableFuture<?>> lastCommands = new ArrayList<>(
                List.of(parts.heartbeat.stop(), parts.context.leases().endAll()));
        parts.budgets.values().forEach(budget -> lastCommands.add(budget.leave()));
        // Wait for a subscription that is still connecting, because a client that is shut down meanwhile logs errors.
        lastCommands.add(time.within(timeout.toNanos(), parts.subscriber.settled(), false));
        parts.availability.stop();
        Futures.all(lastCommands).exceptionally(failure -> null).join();
        parts.subscriber.stop();
        parts.redis.commands().disconnect();
        time.within(timeout.toNanos(), parts.driver.closed().handle((closed, failure) -> true), false)
                .join();
        parts.evictions.stopWaiting();
        timers.forEach(timer -> timer.cancel(false));
        if (parts.evictions.backlog() > 0) {
            log.warn("Stopping with " + parts.evictions.backlog()
                    + " evictions that Redis has not confirmed. The other nodes will find this one missing, and load the caches"
                    + " that it evicts again. If it never reached Redis, or has been cut off alone for over five minutes,"
                    + " they may serve those entries until their ttl ends.");
        }
        // The timer no longer takes turns for callers who queue for a permit, so give them their offline share now.
        parts.budgets.values().forEach(LedgerAllowance::takeTurn);
    }

    private void tick() {
        parts.driver.tick();
        parts.redis.commands().tick();
        parts.evictions.tick();
        if (parts.context.leases().renewing() > 0) {
            parts.activity.used();
        }
        boolean idle = isIdle();
        parts.heartbeat.tick(idle);
        parts.partitionCheck.tick(this::stop);
        // An idle node lets its leases lapse on purpose, which is no reason to empty its LOCAL caches.
        if (!idle) {
            parts.localLeases.tick();
        }
        parts.context.leases().tick();
        parts.budgets.values().forEach(budget -> budget.tick(idle));
    }

    boolean isIdle() {
        return parts.activity.isIdle() && parts.availability.isOnline();
    }
}
