package io.stampede.redis.client;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.redis.partition.Partition;
import io.stampede.redis.partition.Partitions;
import io.stampede.redis.partition.Stall;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.KeyLayout;
import io.stampede.redis.protocol.Reply;
import io.stampede.redis.protocol.ScriptRunner;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;

/**
 * Sends a node's commands on one connection and its heartbeats on another, so that a heartbeat never waits behind a
 * large value. A command that fails concerns only its caller. The class has no lock.
 */
public final class CommandExecutor {

    private final KeyLayout layout;
    private final Partitions partitions;
    private final Duration timeout;
    private final Duration tick;
    private final ScriptRunner scripts = new ScriptRunner();
    private final TimedConnection commands;
    private final TimedConnection heartbeats;

    /** Those in which callers have begun to wait since the last tick. */
    private final Set<Gathering<?, ?>> gatherings = ConcurrentHashMap.newKeySet();

    public CommandExecutor(
            RedisDriver driver,
            KeyLayout layout,
            Duration timeout,
            Partitions partitions,
            Time time,
            DoubleSupplier random) {
        this.layout = layout;
        this.partitions = partitions;
        this.timeout = timeout;
        tick = Duration.ofMillis(Math.max(1, Math.min(25, timeout.toMillis() / 10)));
        commands = timed(driver, driver::connect, time, random);
        heartbeats = timed(driver, driver::connectForHeartbeats, time, random);
    }

    private TimedConnection timed(
            RedisDriver driver, Supplier<RedisDriver.Connection> opener, Time time, DoubleSupplier random) {
        Reconnector<RedisDriver.Connection> connection = new Reconnector<>(
                opener,
                RedisDriver.Connection::close,
                driver.newConnectThreads(),
                Backoff.forConnections(time, random),
                time);
        return new TimedConnection(connection, scripts, timeout, tick, partitions::hurryHeartbeat, time);
    }

    /** How often {@link #tick()} must be called. */
    public Duration tickLength() {
        return tick;
    }

    /** Heartbeats cannot show that the other connection is dead, as when a firewall has forgotten it. Its silence does. */
    public void tick() {
        for (Gathering<?, ?> gathering : List.copyOf(gatherings)) {
            gatherings.remove(gathering);
            gathering.tick();
        }
        commands.tick();
        heartbeats.tick();
        for (Partition partition : partitions.all()) {
            if (partition.isReachable()
                    && !partition.missedHeartbeat()
                    && commands.hasFallenSilent(partition.stall())) {
                partition.stall().end();
                reconnect(commands, partition.number());
            }
        }
    }

    public ScriptRunner scripts() {
        return scripts;
    }

    /** Sends a command. If it fails, the next heartbeat comes early. */
    public CompletableFuture<Reply> call(Command command) {
        return send(command, 1).whenComplete((reply, failure) -> {
            if (failure != null) {
                partitions.commandFailed(failure);
            }
        });
    }

    /**
     * Makes a {@link Gathering} for each partition, in the order of their numbers.
     *
     * @param sender sends one command for items of a partition, and gives an answer for each
     * @param bytes about how much an item adds to a command or its reply
     * @param mostBytes the size up to which callers share a command
     */
    public <T, R> List<Gathering<T, R>> gathering(
            BiFunction<Integer, List<T>, CompletableFuture<List<R>>> sender, ToLongFunction<T> bytes, long mostBytes) {
        return partitions.all().stream()
                .map(partition -> new Gathering<T, R>(
                        partition, items -> sender.apply(partition.number(), items), bytes, mostBytes, gatherings::add))
                .toList();
    }

    /**
     * Makes one {@link #call} for some items, and reads an answer for each from the reply. It fails instead if the partition
     * is offline, as it may have become while the items were gathered. Redis may then lack some of this node's evictions.
     */
    public <T, R> CompletableFuture<List<R>> callIfOnline(
            Command command, List<T> items, BiFunction<T, Reply, R> reader) {
        if (!partitions.of(command.partition()).isOnline()) {
            return CompletableFuture.failedFuture(new IllegalStateException("Redis is out"));
        }
        return call(command).thenApply(reply -> {
            List<R> answers = new ArrayList<>(items.size());
            items.forEach(item -> answers.add(reader.apply(item, reply)));
            return answers;
        });
    }

    /** Divides items by their partitions, and completes when the step that it starts for each part has. */
    public static <T> CompletableFuture<?> byPartition(
            List<T> items, ToIntFunction<T> partition, BiFunction<Integer, List<T>, CompletableFuture<?>> step) {
        if (items.size() == 1) {
            return step.apply(partition.applyAsInt(items.get(0)), items);
        }
        Map<Integer, List<T>> parts = new TreeMap<>();
        items.forEach(item -> parts.computeIfAbsent(partition.applyAsInt(item), unused -> new ArrayList<>())
                .add(item));
        List<CompletableFuture<?>> steps = new ArrayList<>();
        parts.forEach((index, part) -> steps.add(step.apply(index, part)));
        return Futures.all(steps);
    }

    /**
     * Sends a command, and leaves it to the caller to decide what a failure means.
     *
     * @param timeouts how many times {@code stampede.redis.timeout} to wait. Every 1,000 keys add one more.
     */
    public CompletableFuture<Reply> send(Command command, double timeouts) {
        Partition partition = partitions.of(command.partition());
        return commands.send(command, partition.clock(), partition.stall(), timeouts);
    }

    /** Sends a command on the heartbeats' connection. It waits for {@code wait}, and for one timeout at least. */
    public CompletableFuture<Reply> sendHeartbeat(Command command, Duration wait) {
        double timeouts = Math.max(1, (double) wait.toNanos() / timeout.toNanos());
        // What becomes of a heartbeat says nothing about the other connection, so it neither begins nor ends a stall.
        return heartbeats.send(command, partitions.of(command.partition()).clock(), new Stall(), timeouts);
    }

    public Duration timeout() {
        return timeout;
    }

    public void publish(String channel, String message) {
        RedisDriver.Connection open = commands.connection().current();
        if (open != null) {
            open.publish(channel, message);
        }
    }

    /** Opens the connections that are missing, unless it is too soon to try again. Completes when both are open. */
    public CompletableFuture<Void> connect() {
        return CompletableFuture.allOf(
                heartbeats.connection().connect(), commands.connection().connect());
    }

    /** Gives up on the server that a partition's commands have been going to, and looks for the one that has it now. */
    public void reconnect(int partition) {
        reconnect(heartbeats, partition);
        partitions.of(partition).stall().end();
        reconnect(commands, partition);
    }

    /** Replacing a connection discards what the client has not sent yet. A cluster's does that for one server only. */
    private void reconnect(TimedConnection timed, int partition) {
        RedisDriver.Connection open = timed.connection().current();
        timed.giveUp(each -> each == partition);
        if (open != null && !open.reroute(partition, layout.roster(partition))) {
            timed.connection().replace();
        }
    }

    /** Drops the connections, and with them every command that the client has not sent yet. */
    public void disconnect() {
        partitions.all().forEach(partition -> partition.stall().end());
        for (TimedConnection timed : List.of(heartbeats, commands)) {
            timed.connection().drop();
            timed.giveUp(partition -> true);
        }
    }
}
